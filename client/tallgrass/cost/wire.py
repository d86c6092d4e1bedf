"""Queries and statements as protobuf and as HTTP, for both ends of a call."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from operator import attrgetter, itemgetter
from typing import Any

from tallgrass.cost.statement import Period, Query, Row, Statement
from tallgrass.protocol.content import quote
from tallgrass.protocol.errors import BadReply, InvalidRequest
from tallgrass.v1 import scorer_pb2 as pb

_TIMES = attrgetter(*Period._fields)


def encode_query(query: Query) -> pb.GetCostsRequest:
    return pb.GetCostsRequest(**asdict(query))


def decode_query(message: pb.GetCostsRequest) -> Query:
    given = {field.name: value for field, value in message.ListFields()}
    given["by"] = tuple(message.by) or Query.by
    return Query(**given)


def query_to_parameters(query: Query) -> dict[str, str]:
    given = asdict(query) | {"by": ",".join(query.by)}
    return {name: str(value) for name, value in given.items() if value is not None}


def query_from_parameters(parameters: Mapping[str, str]) -> Query:
    readers: dict[str, Any] = {"by": lambda text: tuple(text.split(","))}
    readers |= {"since": float, "until": float, "run": str, "batch": str, "limit": int}
    readers |= {"since_age": float, "until_age": float, "containing": str, "order": str}
    given = {}
    for name, text in parameters.items():
        if name not in readers:
            raise InvalidRequest(f"unknown parameter {quote(name)}; use {', '.join(readers)}")
        try:
            given[name] = readers[name](text)
        except ValueError:
            raise InvalidRequest(f"{name} takes a number, not {quote(text)}") from None
    return Query(**given)


def statement_to_json(statement: Statement) -> dict[str, Any]:
    return vars(statement) | {
        "rows": [row._asdict() for row in statement.rows],
        "total": statement.total._asdict(),
        "periods": [period._asdict() for period in statement.periods],
    }


def statement_from_json(document: Any) -> Statement:
    period = itemgetter(*Period._fields)
    try:
        total, *rows = (
            _row_from({name: row[name] for name in Row._fields if name in row})
            for row in [document["total"], *document["rows"]]
        )
        periods = [Period(*period(found)) for found in document["periods"]]
        plain = {field.name: document[field.name] for field in fields(Statement)}
        return replace(Statement(**plain), rows=rows, total=total, periods=periods)
    except (KeyError, TypeError):
        raise BadReply(f"the reply is no statement of costs: {quote(document)}") from None


def encode_statement(statement: Statement) -> pb.GetCostsResponse:
    document = statement_to_json(statement)
    rows, message = document.pop("rows"), pb.GetCostsResponse(**document)
    # One by one, since other threads cannot run during a call.
    for row in rows:
        message.rows.add(**row)
    return message


def decode_statement(message: pb.GetCostsResponse) -> Statement:
    return Statement(
        message.ledger_id,
        [_decode_row(row) for row in message.rows],
        message.row_count,
        _decode_row(message.total),
        [Period(*_TIMES(period)) for period in message.periods],
        _optional(message, "since"),
        _optional(message, "until"),
        message.only_key,
        message.warning,
    )


def _decode_row(message: pb.CostRow) -> Row:
    return _row_from({field.name: value for field, value in message.ListFields()})


def _row_from(given: dict[str, Any]) -> Row:
    return Row(tuple(given.pop("names", ())), **given)


def _optional(message: Any, name: str) -> float | None:
    return getattr(message, name) if message.HasField(name) else None
