import json
import os
import tracemalloc
from pathlib import Path

import pytest

from tallgrass import InputError, Noul, Request
from tallgrass.bulk.reader import read_requests

STATE = "Pokémon 금 \u2028 \x85 🙂"
REQUEST = {"state": STATE, "questions": {"q": {"type": "noul"}}}
GOOD = json.dumps(REQUEST, ensure_ascii=False).encode()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (file := tmp_path / "in.jsonl").write_bytes(content)
        return list(read_requests(file))

    return read


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings_and_line_ends_read_the_same(read, encoding, mark, end):
    text = end.join([mark, GOOD.decode(), " \t", mark + GOOD.decode()])
    expected = Request(STATE, {"q": Noul()})
    lines = read(text.encode(encoding))
    assert [(line.number, line.request) for line in lines] == [(2, expected), (4, expected)]


@pytest.mark.parametrize("name", [0, "007", 2**70, False, [1], {"a": None}])
def test_the_id_expected_and_tags_are_kept_as_given(read, name):
    [line] = read(json.dumps(REQUEST | {"id": name, "expected": {"q": 1}, "tags": "t"}).encode())
    assert (repr(line.id), line.expected, line.tags) == (repr(name), {"q": 1}, "t")


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("bad", "phrase"),
    [
        (b'{"state": ', "not valid JSON: Expecting value: column 11"),
        (b'{"state": "s",', "not valid JSON"),
        (b"# a comment", "not valid JSON"),
        (b"[1]", "must be a JSON object"),
        (b'{"state": "Pok\xe9mon"}', "save the file as UTF-8"),
        (b'{"id": NaN}', "its id holds NaN"),
        (b'{"id": "\\ud800"}', "its id holds invalid Unicode"),
        (b'{"id": 1, "id": 2}', "duplicate key"),
        (b'{"stat": 1}', "unknown field 'stat'"),
    ],
)
def test_a_bad_line_has_an_error_that_names_it_and_spoils_no_other(read, bad, phrase, place):
    lines = read(b"\n".join([GOOD] * place + [bad, GOOD]))
    error = str(lines.pop(place).error)
    assert error.startswith(f"line {place + 1}: ")
    assert phrase in error
    assert [line.request.state for line in lines] == [STATE] * (place + 1)


def test_a_line_that_is_too_long_is_refused_without_being_held(tmp_path):
    (file := tmp_path / "in.jsonl").write_bytes(b'{"state": "%s"}\n%s' % (b"x" * 40_000_000, GOOD))
    tracemalloc.start()
    long, good = read_requests(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "over the limit" in str(long.error)
    assert (good.number, good.request.state) == (2, STATE)
    assert peak < 15_000_000


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (json.dumps(REQUEST, indent=2).encode(), "spread over several lines"),
        (b'{"state": "s",\n "questions": {}}', "spread over several lines"),
        (json.dumps([REQUEST] * 2, indent=2).encode(), "is a JSON array"),
        (json.dumps([REQUEST] * 2).encode(), "is a JSON array"),
        (b"[\n%s,\n%s\n]" % (GOOD, GOOD), "is a JSON array"),
        (b"id,state\n1,rain\n", "starts with 'id,state'"),
        (b"\x1f\x8b\x08\x00\x01\x02", "is not text"),
    ],
)
def test_a_file_of_another_kind_gets_one_message(read, content, phrase):
    with pytest.raises(InputError, match=phrase):
        read(content)


def test_a_pipe_is_read_as_it_comes():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"), os.fdopen(writing, "wb", buffering=0) as pipe:
        pipe.write(GOOD + b"\n")
        lines = read_requests(Path(f"/dev/fd/{reading}"))
        assert next(lines).request.state == STATE
        lines.close()


@pytest.mark.parametrize("start", [b"oops\n[1]", b"[1]\noops", b"\xff\xfd\n# b\n# c", b'{"a":\nb'])
def test_bad_lines_at_the_start_spoil_no_request_after_them(read, start):
    *bad, good = read(b"%s\n%s" % (start, GOOD))
    assert [line.number for line in bad if line.error] == list(range(1, start.count(b"\n") + 2))
    assert good.request.state == STATE
