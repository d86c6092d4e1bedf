"""The play loop: ask the scorer, take an option, log it. It serves every game."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from threading import Event
from typing import Any

from tallgrass import Info, InputError, Reply, Request, Scorer, TallgrassError
from tallgrass.cost.money import HOW_TO_PRICE, dollars
from tallgrass.protocol.errors import described
from tallgrass.protocol.request import labelled
from tallgrass.runs.reader import StoredRun
from tallgrass.runs.records import Line, PlanPart, Settings, ballots
from tallgrass.scorers.lookup import EMBEDDED
from tallgrass.scorers.retry import Stopped
from tallgrass.scorers.single_option import score_sparingly
from tallgrass.system.threads import in_thread
from tallgrass_harness.game import STOPPED, Decision, Outcome, WithDefaults
from tallgrass_harness.policy import carry_out, choose, mistakes
from tallgrass_harness.runs import documents
from tallgrass_harness.runs.totals import Totals
from tallgrass_harness.runs.writer import RunWriter

_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Standing:
    """Where a game stands between two decisions."""

    decisions: int
    badges: int | None
    status: str


class LimitReached(Stopped):
    """A scorer's word that it takes no more requests of this game. The message says why."""


def check_priced(settings: Settings, price: float | None) -> None:
    if settings.budget_usd is not None and price is None:
        raise InputError(f"--budget needs a scorer that gives costs in dollars; {HOW_TO_PRICE}")


class Run:
    """One game and its scorer: `begin` it, or `skip_ahead`, `replay` and `resume`; then `play`."""

    def __init__(
        self, game: WithDefaults, scorer: Scorer, scorer_name: str, info: Info, settings: Settings
    ) -> None:
        self._game, self._scorer, self._settings = game, scorer, settings
        self._totals, self._is_embedded = Totals(), scorer_name == EMBEDDED
        self._is_local_player = not info.models
        self._score = scorer.score if self._is_local_player else partial(score_sparingly, scorer)
        self._own_details = game.details()
        self._setup = documents.setup(scorer_name, settings, info, self._own_details)
        self.earlier_seconds = 0.0
        # Set when the run has ended.
        self.stored: StoredRun | None = None

    @property
    def standing(self) -> Standing:
        return Standing(self._totals.decisions, self._game.badges(), self._game.status())

    def begin(
        self, name: str, seed: int, part: PlanPart | None, new_folder: Callable[[], RunWriter]
    ) -> None:
        """Write run.json. The folder is made only once the game's details are known to fit."""
        details = documents.details(name, seed, self._setup, self._own_details, part)
        files = self._game.first_files()
        self.writer = new_folder()
        self.writer.write_files(files)
        self._details = self.writer.write_details(details)

    def skip_ahead(self, stored: StoredRun) -> int:
        """Let the game load a save of the stored run. Gives the number of decisions it skips."""
        skipped = self._game.skip_ahead(stored)
        for line in islice(stored.decisions(), skipped if self._is_local_player else 0):
            # It goes on from where it was. It may refuse a request of an earlier release.
            with suppress(InputError):
                self._scorer.score(Request.from_json(line.request_json))
        return skipped

    def replay(self, line: Line) -> None:
        """Take a logged decision again, and check that it does what it did then."""
        decision = self._game.next()
        if isinstance(decision, Outcome):
            raise InputError(f"the game is over by then: {decision.reason or decision.name}")
        request = decision.request()
        has_same_facts = documents.as_json(request.state) == line.request.state
        if self._is_local_player:
            # It may draw random numbers, and must go on from where it was.
            self._scorer.score(request)
        effect = carry_out(self._game, decision, line.taken, line.choices)
        for name, value in documents.as_json(effect.checks).items():
            if (logged := line.json.get(name)) != value:
                raise InputError(f"its {name} comes out as {value}, not {logged}")
        if not (effect.checks or has_same_facts):
            raise InputError(
                "the game gives other facts than the log; it has changed, or fails check_game"
            )

    def resume(self, writer: RunWriter, stored: StoredRun) -> None:
        """Go on with the folder's logs and totals. The game must stand where they end."""
        self.writer, self._totals = writer, Totals.of(stored.decisions())
        # A killed run has no summary, and all that is known of its time is the scorer's share.
        scoring = sum(self._totals.latencies_ms) / 1000
        self.earlier_seconds = stored.summary.wall_seconds if stored.summary else scoring
        after = self._totals.decisions
        details = documents.resumed(stored.details, self._setup, after)
        self._details = writer.continue_from(stored, after, details)

    def play(self, stop: Event, on_decision: Callable[[Line, Standing], None]) -> None:
        """Play to the end. The summary is written however the run ends."""
        started, outcome = time.perf_counter(), STOPPED
        try:
            outcome = self._decide_all(stop, on_decision)
        except LimitReached as limit:
            outcome = Outcome("limit", str(limit))
        except Stopped:
            pass
        except TallgrassError as error:
            outcome = Outcome("interrupted", str(error))
            raise
        except (Exception, SystemExit) as error:
            outcome = Outcome("interrupted", described(error))
            raise
        finally:
            self._finish(outcome, self.earlier_seconds + time.perf_counter() - started)

    def _decide_all(self, stop: Event, on_decision: Callable[[Line, Standing], None]) -> Outcome:
        limit, budget = self._settings.max_decisions, self._settings.budget_usd
        while not isinstance(decision := self._game.next(), Outcome):
            if limit is not None and self._totals.decisions >= limit:
                return Outcome("limit")
            if budget is not None and (self._totals.cost_usd or 0) >= budget:
                return Outcome("limit", f"its budget of {dollars(budget)} is spent")
            if stop.is_set():
                return STOPPED
            where = self._game.status()
            line = self._decide(decision)
            on_decision(line, Standing(line.n, self._game.badges(), where))
            if line.cost:
                # The scorer may have come back without its price.
                check_priced(self._settings, line.cost.usd)
        return decision

    def _decide(self, decision: Decision[Any]) -> Line:
        settings, number = self._settings, self._totals.decisions + 1
        request = decision.request(settings.model_for(decision.kind), self._details.run_id)
        # By its number, so that a decision is billed once even if a resumed run asks it again.
        request = labelled(request, batch_id=settings.batch_id, request_id=str(number))
        asked = time.perf_counter()
        reply = self._ask(request, decision.overdue) or Reply("", {})
        latency_ms = round((time.perf_counter() - asked) * 1000, 3)
        if self._is_embedded:
            # Its address means nothing once the command has ended.
            reply = replace(reply, scorer="")
        shares = [one.probabilities for one in ballots(reply.choices)]
        noise = mistakes(decision, request, shares, settings, self._details.seed, number)
        chosen = choose(decision, shares, noise)
        # A copy, made before the game acts, since its facts may be an object that it changes.
        logged = documents.as_json(request.to_json())
        fields = documents.line(number, decision, logged, reply, noise, chosen, latency_ms)
        answers = {name: noise.get(name, one.choice) for name, one in reply.choices.items()}
        effect = carry_out(self._game, decision, chosen.label, answers)
        self._totals.add(line := self.writer.append_decision(fields, effect))
        return line

    def _ask(self, request: Request, overdue: Callable[[], bool] | None) -> Reply | None:
        """The reply, or None if it is not there in time."""
        if overdue is None:
            return self._score(request)
        reply = in_thread(partial(self._score, request))
        while not wait([reply], _POLL_SECONDS).done:
            if overdue():
                return None
        return reply.result()

    def _finish(self, outcome: Outcome, seconds: float) -> None:
        self.writer.write_files(self._game.files())
        fields = documents.summary(
            self._details, outcome, self._totals, seconds, self._game.status(), self._game.badges()
        )
        try:
            fields = documents.with_own(fields, self._game.summary())
        finally:
            summary = self.writer.write_summary(fields)
            self.stored = StoredRun(self.writer.path, self._details, summary)
