"""A thin client for a Tallgrass scorer. The names in `__all__` are the whole public API."""

from tallgrass._client import AsyncClient, Client
from tallgrass._errors import (
    AccessDenied,
    BadReply,
    BudgetSpent,
    DeadlineExceeded,
    InputError,
    InvalidRequest,
    Overloaded,
    ScorerError,
    TallgrassError,
    Unavailable,
    UnknownModel,
)
from tallgrass._info import Info, Limits, ModelInfo
from tallgrass._reply import ChoiceAnswer, Cost, NoulAnswer, Reply, ScoreAnswer, Timing, Usage
from tallgrass._request import Choice, Noul, Request, Score
from tallgrass._scorer import Scorer

__all__ = [
    "AccessDenied",
    "AsyncClient",
    "BadReply",
    "BudgetSpent",
    "Choice",
    "ChoiceAnswer",
    "Client",
    "Cost",
    "DeadlineExceeded",
    "Info",
    "InputError",
    "InvalidRequest",
    "Limits",
    "ModelInfo",
    "Noul",
    "NoulAnswer",
    "Overloaded",
    "Reply",
    "Request",
    "Score",
    "ScoreAnswer",
    "Scorer",
    "ScorerError",
    "TallgrassError",
    "Timing",
    "Unavailable",
    "UnknownModel",
    "Usage",
]
