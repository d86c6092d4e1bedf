import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tallgrass
from tallgrass import Choice, InvalidRequest, Noul, Request, Score
from tallgrass.protocol import wire
from tallgrass.protocol.content import compact, parse_json
from tallgrass.v1.scorer_pb2 import ScoreOptionsRequest

ONE = {"q": Noul()}


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Choice([]), "1 to 255 options, and this has none"),
        (lambda: Choice(map(str, range(256))), "1 to 255 options, and this has 256"),
        (lambda: Choice(["a", "b", "a"]), "duplicate option name 'a'"),
        (lambda: Choice(["a", ""]), "not empty"),
        (lambda: Choice(["a", 2]), "must be a string"),
        (lambda: Choice("ab"), "a list or a mapping"),
        (lambda: Choice({"a", "b"}), "a list or a mapping"),
        (lambda: Choice({"a": 3}), "description of 'a' must be a string, an object or an array"),
        (lambda: Score([]), "1 to 10 levels"),
        (lambda: Score(list("abcdefghijk")), "this has 11"),
        (lambda: Score(["a", None]), "level 1"),
        (lambda: Noul(true=[math.inf]), "Infinity"),
        (lambda: Request("s", {}), "1 to 128 questions"),
        (lambda: Request("s", {str(i): Noul() for i in range(129)}), "this has 129"),
        (lambda: Request("s", {"q": ["a"]}), "no Choice, Noul or Score"),
        (lambda: Request(None, ONE), "the state .* missing"),
        (lambda: Request({"hp": math.nan}, ONE), "the state holds NaN"),
        (lambda: Request({1: "a"}, ONE), "key that is no string"),
        (lambda: Request([b"raw"], ONE), "bytes, which is not JSON"),
        (lambda: Request({"\ud800": 1}, ONE), "invalid Unicode"),
        (lambda: Request(nested(65), ONE), "more than 64 levels deep"),
        (lambda: Request("s", ONE, run_id="a\nb"), "printable"),
    ],
)
def test_a_bad_request_is_refused_by_cause(make, message):
    with pytest.raises(InvalidRequest, match=message):
        make()


def test_nesting_of_exactly_64_is_accepted():
    assert Request(nested(64), ONE).state == nested(64)


def test_a_state_that_holds_itself_is_refused():
    state = []
    state.append(state)
    with pytest.raises(InvalidRequest, match="deep"):
        Request(state, ONE)


scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(max_size=5)
objects = st.dictionaries(st.text(max_size=3), scalars | st.lists(scalars, max_size=2), max_size=3)
contents = st.text(max_size=8) | objects | st.lists(objects, max_size=2)
optional = st.none() | contents
names = st.text(min_size=1, max_size=4)
questions = st.one_of(
    st.builds(Choice, st.dictionaries(names, optional, min_size=1, max_size=3), optional),
    st.builds(Noul, optional, true=optional, false=optional),
    st.builds(Score, st.lists(contents, min_size=1, max_size=3), optional),
)
requests = st.builds(Request, contents, st.dictionaries(names, questions, min_size=1, max_size=3))


@given(requests)
def test_protobuf_and_json_keep_every_value_and_every_order(request):
    sent = ScoreOptionsRequest.FromString(wire.encode_request(request).SerializeToString())
    written = compact(request.to_json())
    for back in (wire.decode_request(sent), Request.from_json(json.loads(written))):
        assert back == request
        assert compact(back.to_json()) == written


def test_json_is_read_from_a_dict_from_text_and_from_bytes():
    request = Request({"é": 1}, {"q": Choice(["a", "b"], "Which?")}, model="m", run_id="r")
    text = json.dumps(request.to_json(), ensure_ascii=False)
    for form in (request.to_json(), text, text.encode("utf-8-sig")):
        assert Request.from_json(form, run_id="r") == request


@pytest.mark.parametrize(
    ("document", "phrase"),
    [("{", "not valid JSON"), (b"\xff", "not UTF-8"), ('"{}"', "JSON object"), (3, "JSON object")],
)
def test_what_is_no_json_object_is_refused(document, phrase):
    with pytest.raises(InvalidRequest, match=phrase):
        Request.from_json(document)


def test_every_public_class_has_a_docstring_of_its_own():
    public = {name: vars(getattr(tallgrass, name))["__doc__"] for name in tallgrass.__all__}
    assert [name for name, text in public.items() if not text or text.startswith(f"{name}(")] == []


def test_an_unknown_field_is_absent_if_it_is_null_and_refused_by_name_if_not():
    def document(top=None, question=None, criteria=None):
        noul = {"type": "noul", "criteria": {"maybe": criteria}, "labels": question}
        choice = {"type": "choice", "criteria": {"a": None}}
        return {"state": {"kept": None}, "questions": {"n": noul, "c": choice}, "images": top}

    assert Request.from_json(document()) == Request(
        {"kept": None}, {"n": Noul(), "c": Choice(["a"])}
    )
    for name, held in {"images": [[]], "labels": [None, ""], "maybe": [None, None, 0]}.items():
        with pytest.raises(InvalidRequest, match=f"unknown field '{name}'"):
            Request.from_json(document(*held))


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = st.recursive(
    SCALARS, lambda of: st.lists(of) | st.dictionaries(st.text(), of), max_leaves=8
)


@given(VALUES, st.booleans())
def test_json_is_parsed_as_python_would_however_it_is_written(value, escaped):
    text = json.dumps(value, ensure_ascii=escaped, separators=(",", ":"))
    assert repr(parse_json(text, "it")) == repr(json.loads(text))


@pytest.mark.parametrize("text", ['{"a":1,"a":1}', '[{"b":{"a":1,"a":2}}]', '{"a":1,"\\u0061":2}'])
def test_a_duplicate_key_is_refused_in_compact_json_too(text):
    with pytest.raises(InvalidRequest, match="duplicate key 'a'"):
        parse_json(text, "it")
