import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallgrass import Choice, InvalidRequest, Noul, Request, Score, _wire
from tallgrass._content import compact
from tallgrass._system_one import request_from_json, request_to_json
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
    sent = ScoreOptionsRequest.FromString(_wire.encode_request(request).SerializeToString())
    written = compact(request_to_json(request))
    for back in (_wire.decode_request(sent), request_from_json(json.loads(written))):
        assert back == request
        assert compact(request_to_json(back)) == written
