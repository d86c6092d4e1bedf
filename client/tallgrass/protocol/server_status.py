"""How a scorer is now: its health, its queue and its budgets."""

from dataclasses import dataclass

from tallgrass.protocol.errors import BadReply


@dataclass(frozen=True)
class KeyBudget:
    """What a key has spent of its budget, in busy cost."""

    key: str = ""
    spent_usd: float = 0
    budget_usd: float = 0


@dataclass(frozen=True)
class ServerStatus:
    """A scorer at one moment, as one key may see it."""

    # Why requests cannot be answered. Empty while they can.
    outage: str = ""
    queue_requests: int = 0
    queue_tokens: int = 0
    gpu_hour_price: float | None = None
    # With `serve --max-spend`: the cap, and what counts against it.
    max_spend_usd: float | None = None
    spent_usd: float | None = None
    # With `serve --stop-when-idle`: the time until it stops, unless work comes.
    idle_stop_seconds: float | None = None
    budgets: tuple[KeyBudget, ...] = ()


def status_from_json(document: object) -> ServerStatus:
    import msgspec

    try:
        return msgspec.convert(document, ServerStatus)
    except msgspec.ValidationError as error:
        raise BadReply(f"the reply is no scorer's status: {error}") from None
