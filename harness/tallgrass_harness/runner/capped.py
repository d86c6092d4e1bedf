"""Holds a scorer to a batch's budget."""

from tallgrass import Info, InputError, Reply, Request, Scorer
from tallgrass.cost.money import HOW_TO_PRICE, dollars
from tallgrass.runs.records import BATCH_BUDGET
from tallgrass_harness.loop import LimitReached
from tallgrass_harness.runner.player_check import CheckedScorer
from tallgrass_harness.runs.budget import BatchBudget

_UNPRICED = f"--batch-budget needs a scorer that gives costs in dollars; {HOW_TO_PRICE}"


class CappedScorer:
    """A scorer that is sent no request once the budget is spent. A local player is free."""

    def __init__(self, scorer: Scorer, budget: BatchBudget) -> None:
        self._scorer, self._budget = CheckedScorer(scorer), budget

    def score(self, request: Request) -> Reply:
        if self._budget.is_spent:
            raise LimitReached(f"{BATCH_BUDGET} of {dollars(self._budget.usd)} is spent")
        reply = self._scorer.score(request)
        if reply.cost and reply.cost.usd is not None:
            self._budget.charge(reply.cost.usd)
        elif reply.scorer:
            # It has come back without its price, or the game has moved to one that has none.
            raise InputError(_UNPRICED)
        return reply

    def info(self) -> Info:
        if (info := self._scorer.info()).models and info.gpu_hour_price is None:
            self._budget.undo()
            raise InputError(_UNPRICED)
        return info

    def close(self) -> None:
        self._scorer.close()
