"""Real accounts and ledger files, on a clock that the test moves."""

from contextlib import contextmanager

from tallgrass import Noul, Request, Usage
from tallgrass.cost.ledger_query import read_statement
from tallgrass.cost.statement import Query
from tallgrass.protocol.progress import ProgressReport
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.clock import Setting
from tallgrass_server.ledger.meter import Account
from tallgrass_server.ledger.writer import LedgerWriter

# 2026-01-01 00:00 UTC. Tests count their seconds from here.
START = 1_767_225_600


class Clock:
    """`shift` is how far the system clock has been set since this one was made."""

    def __init__(self, seconds=0, boot=None, booted=0):
        self.boot, self.booted, self.shift = boot, START + booted, 0
        self.set(seconds)

    def __call__(self):
        return self.now

    def setting(self):
        return Setting(self.boot, self.booted + self.shift, self.shift)

    def set(self, seconds):
        self.now = START + seconds


def account(run, key="", batch="", model="m"):
    return Account(key, run, batch, model)


@contextmanager
def life(file, start, end, price, **boot):
    """One server process. Gives its writer."""
    with LedgerWriter(Accounts(clock := Clock(start, **boot), clock(), price), file) as writer:
        yield writer
        clock.set(end)


def work(writer, who, start, end, tokens=100, request_id="", state="s"):
    """One request that has the GPU to itself. Gives the tokens that are billed."""
    accounts, who = writer.accounts, account(who) if isinstance(who, str) else who
    accounts.clock.set(start)
    call = accounts.send(who, None, tokens)
    accounts.clock.set(end)
    accounts.finish(call, tokens, 0, end - start)
    request = Request(state, {"q": Noul()}, request_id=request_id)
    return accounts.answered(who, START + start, request, Usage(tokens, tokens, tokens))


def report(writer, who, at, decisions=0, badges=None, outcome=""):
    writer.accounts.clock.set(at)
    progress = ProgressReport(new_decisions=decisions, new_badges=badges, outcome=outcome)
    writer.accounts.progressed(account(who) if isinstance(who, str) else who, progress)


def games(file):
    """An hour at $3.60: two games of Gold and three battles, with 10 s of work in all."""
    played = [("gold-a", 4, 2, "finished"), ("gold-b", 3, 0, ""), ("battle-a", 2, None, "won")]
    played += [("battle-b", 0.9, None, "lost"), ("<i>battle-c</i>", 0.1, None, "won")]
    with life(file, 0, 3600, 3.6) as writer:
        for n, (run, seconds, badges, outcome) in enumerate(played):
            names = ("bo", "battles", "fast") if badges is None else ("ada", "gold", "strong")
            work(writer, who := account(run, *names), n * 60, n * 60 + seconds, tokens=1000 + n)
            report(writer, who, n * 60 + 10, 10 + n, badges, outcome)
        writer.accounts.refused("bo", "fast")
    return file


def read(file, *by, **query):
    return read_statement(file, Query(by or ("run",), **query))


def column(statement, name):
    return {" ".join(row.names): getattr(row, name) for row in statement.rows}
