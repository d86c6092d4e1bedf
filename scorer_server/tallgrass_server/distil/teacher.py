"""A hosted teacher's answers, which may be paid for: each is kept, and counted against a budget."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from tallgrass import ChoiceAnswer, Info, InputError, Reply, Request, Scorer, ScorerError
from tallgrass.cost.money import HOW_TO_PRICE
from tallgrass.protocol.content import compact

_FILE = "answers.sqlite"
_WAIT_SECONDS = 600


class BudgetSpent(ScorerError):
    """The teacher has cost all that it may."""

    def __str__(self) -> str:
        return "the teacher's budget is spent"


class RecordedTeacher:
    """A scorer that is never sent a request twice. Several processes can share its folder."""

    def __init__(self, scorer: Scorer, folder: Path, budget: float | None) -> None:
        if budget is not None and scorer.info().gpu_hour_price is None:
            raise InputError(
                f"--budget needs a teacher that gives costs in dollars; {HOW_TO_PRICE}"
            )
        self._scorer, self._budget, self._answers = scorer, budget, _open(folder)

    def score(self, request: Request) -> Reply:
        key = hashlib.blake2b(compact(request.to_json()).encode(), digest_size=16).digest()
        kept = self._answers.execute("SELECT reply FROM answers WHERE request = ?", [key])
        if row := kept.fetchone():
            model, shares = json.loads(row[0])
            return Reply(model, {name: ChoiceAnswer(one) for name, one in shares.items()})
        if self._budget is not None and _spent(self._answers) >= self._budget:
            raise BudgetSpent
        reply = self._scorer.score(request)
        shares = {name: dict(one.probabilities) for name, one in reply.choices.items()}
        with self._answers:
            self._answers.execute(
                "INSERT OR REPLACE INTO answers VALUES (?, ?)",
                [key, json.dumps([reply.model, shares])],
            )
            usd = (reply.cost and reply.cost.usd) or 0
            self._answers.execute("UPDATE spent SET usd = usd + ?", [usd])
        return reply

    def info(self) -> Info:
        return self._scorer.info()

    def close(self) -> None:
        self._answers.close()


def spent_in(folder: Path) -> float:
    """What the answers in a folder have cost, in dollars."""
    if not (folder / _FILE).exists():
        return 0
    with closing(_open(folder)) as answers:
        return _spent(answers)


def _open(folder: Path) -> sqlite3.Connection:
    answers = sqlite3.connect(folder / _FILE, timeout=_WAIT_SECONDS)
    answers.executescript(
        """
        PRAGMA synchronous = OFF;
        BEGIN IMMEDIATE;
        CREATE TABLE IF NOT EXISTS answers (request BLOB PRIMARY KEY, reply TEXT);
        CREATE TABLE IF NOT EXISTS spent AS SELECT 0.0 AS usd;
        COMMIT;
        """
    )
    return answers


def _spent(answers: sqlite3.Connection) -> float:
    return float(answers.execute("SELECT usd FROM spent").fetchall()[0][0])
