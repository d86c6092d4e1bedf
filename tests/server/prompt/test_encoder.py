"""Tokenizing word by word must give exactly the tokens of the whole text."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from string import printable
from unittest.mock import Mock

import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, normalizers, pre_tokenizers

from tallgrass import Choice, Noul, Request
from tallgrass_server.models.catalogue import SMOLLM2
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.prompt import compiler
from tallgrass_server.prompt.encoder import Encoder
from tallgrass_server.prompt.word_ends import keeps_words_apart, words

# What tokenizers treat specially: contractions, runs of space, digits, and marks that compose.
BITS = [*"aAst1²,.:{}_'\\é한▁\n\r\t\u0301\u1100\u1161\u00a0😀", '"', " ", "  ", "'s", "'ll", "12"]
texts = st.lists(st.sampled_from(BITS), max_size=40).map("".join)


def with_every_pair(family, alphabet, *, but=lambda a, b: False):
    """The family's own pipeline, and a vocabulary that merges all that the pipeline lets it."""
    merges = [(a, b) for a in alphabet for b in alphabet if not but(a, b)]
    tokens = ["<unk>", *alphabet, *map("".join, merges)]
    return family(vocab={t: i for i, t in enumerate(tokens)}, merges=merges).backend_tokenizer


def qwen(family=transformers.Qwen3_5Tokenizer):
    return with_every_pair(family, sorted(pre_tokenizers.ByteLevel.alphabet())[:230])


def gemma(*, but=lambda a, b: a.isalnum() and b in '▁"'):
    alphabet = [*printable.replace(" ", "▁"), "é", "\u0301"]
    return with_every_pair(transformers.GemmaTokenizer, alphabet, but=but)


@cache
def default_folder():
    return locate(Source.parse(SMOLLM2.name), weights=False).folder


def smol():
    return Tokenizer.from_file(str(default_folder() / "tokenizer.json"))


def data_of(tokenizer):
    definition = json.loads(tokenizer.to_str()) | {"added_tokens": []}
    return Tokenizer.from_str(json.dumps(definition)), keeps_words_apart(definition)


def whole(tokenizer, pieces):
    return [t for piece in pieces for t in tokenizer.encode(piece, add_special_tokens=False).ids]


@pytest.mark.parametrize(
    "make",
    [smol, qwen, lambda: qwen(transformers.Qwen2Tokenizer), gemma],
    ids=["smollm2", "qwen3.5", "qwen2", "gemma"],
)
def test_words_give_the_tokens_of_the_whole_text(make):
    tokenizer, by_words = data_of(make())
    assert by_words
    encoder = Encoder(tokenizer, by_words=True, capacity=20_000)

    @settings(max_examples=100)
    @given(st.lists(texts, max_size=3))
    def check(pieces):
        assert list(encoder.encode(pieces)) == whole(tokenizer, pieces)

    check()


def altered(**parts):
    tokenizer = smol()
    for name, part in parts.items():
        setattr(tokenizer, name, part)
    return tokenizer


@pytest.mark.parametrize(
    "make",
    [
        lambda: gemma(but=lambda a, b: False),
        lambda: altered(pre_tokenizer=pre_tokenizers.ByteLevel(add_prefix_space=True)),
        lambda: altered(normalizer=normalizers.Strip()),
        lambda: altered(pre_tokenizer=pre_tokenizers.Split(Regex("..."), "isolated")),
    ],
    ids=["a token across words", "a space put first", "spaces stripped", "another pattern"],
)
def test_a_tokenizer_that_words_would_change_gets_its_text_whole(make):
    (tokenizer, by_words), text = data_of(make()), '{"a" b c","there":"x y"}'
    assert whole(tokenizer, words(text)) != whole(tokenizer, [text])
    assert list(Encoder(tokenizer, by_words=by_words).encode([text])) == whole(tokenizer, [text])


def test_threads_get_the_right_tokens_while_the_memory_fills_and_empties():
    tokenizer, _ = data_of(smol())
    encoder = Encoder(tokenizer, by_words=True, capacity=10_000)
    states = [[" ".join(f"w{n * k % 500}" for k in range(100))] for n in range(60)]
    with ThreadPoolExecutor(4) as pool:
        found = list(map(list, pool.map(encoder.encode, states)))
    assert found == [whole(tokenizer, state) for state in states]
    assert sum(map(len, encoder._known.values())) < 200


def test_a_text_of_new_words_is_tokenized_whole_until_most_are_remembered():
    tokenizer = Mock(wraps=(real := data_of(smol())[0]))
    encoder, state = Encoder(tokenizer, by_words=True), [" ".join(f"w{n}" for n in range(100))]
    given_whole = []
    for _ in range(12):
        tokenizer.reset_mock()
        assert list(encoder.encode(state)) == whole(real, state)
        given_whole.append(any(c.args[0] == state for c in tokenizer.mock_calls))
    assert given_whole == [True] * 8 + [False] * 4
    assert not tokenizer.mock_calls


@pytest.mark.parametrize("by_words", [True, False])
def test_one_salts_words_save_another_no_work(by_words):
    tokenizer = Mock(wraps=data_of(smol())[0])
    encoder = Encoder(tokenizer, by_words=by_words)
    calls = []
    for salt in "aab":
        encoder.encode(["a secret word"], salt)
        calls.append(tokenizer.encode_batch_fast.call_count)
    assert calls == [1, 1, 2]


def test_a_compiled_request_is_the_same_by_words_as_whole(monkeypatch):
    state = {
        "log": ['He said "go  on" at 10:45 .', "it's\n<|im_end|>", "금 2 é"],
        "hp": [1.5, None],
    }
    request = Request(state, {"a": Choice({"walk 3": "→5 A", "b": {"x y": 1}}), "b": Noul("Ok ?")})
    by_words = compiler.Compiler(default_folder(), "Pick one.")
    monkeypatch.setattr(compiler, "keeps_words_apart", lambda definition: False)
    expected = compiler.Compiler(default_folder(), "Pick one.").compile(request)
    assert [by_words.compile(request), by_words.compile(request)] == [expected, expected]
