import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallgrass.cost import wire
from tallgrass.cost.statement import Period, Query, Row, Statement
from tallgrass.v1 import scorer_pb2 as pb

amounts, counts = st.floats(0, 1e9), st.integers(0, 2**40)
costs = st.tuples(st.text()), *[counts] * 5, *[amounts] * 3, *[st.none() | amounts] * 5
progress = counts, counts, st.none() | counts, counts, counts, st.text(), st.none() | amounts
rows = st.builds(Row, *costs, *progress, st.text())
periods = st.lists(st.builds(Period, counts, *[amounts] * 9), max_size=2)
times = [st.none() | amounts] * 2


@given(st.builds(Statement, st.text(), st.lists(rows, max_size=3), counts, rows, periods, *times))
def test_a_statement_crosses_both_wires_unchanged(statement):
    message = pb.GetCostsResponse.FromString(wire.encode_statement(statement).SerializeToString())
    assert wire.decode_statement(message) == statement
    document = json.loads(json.dumps(wire.statement_to_json(statement)))
    assert wire.statement_from_json(document) == statement


@pytest.mark.parametrize(
    "query", [Query(), Query(("key", "day"), 0, 1.5, "", "a&b=c", 7, 1, 0, "é", "-wins")]
)
def test_a_query_crosses_both_wires_unchanged(query):
    assert wire.decode_query(wire.encode_query(query)) == query
    assert wire.query_from_parameters(wire.query_to_parameters(query)) == query
