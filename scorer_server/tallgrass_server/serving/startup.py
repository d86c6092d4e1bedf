"""Puts a server together from its settings, and runs it."""

import errno
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tallgrass.cost.money import check_usd
from tallgrass.protocol.errors import InputError
from tallgrass.system.console import progress
from tallgrass_server.access.budgets import Budgets, claim_budgets
from tallgrass_server.access.guard import Guard, make_guard
from tallgrass_server.access.keys import KeyFile
from tallgrass_server.access.limits import Limits
from tallgrass_server.access.tls import load_tls
from tallgrass_server.gateway.admission import Admission
from tallgrass_server.gateway.core import Gateway
from tallgrass_server.gateway.endpoints import Endpoints, plan_endpoints
from tallgrass_server.ledger.accounts import Accounts
from tallgrass_server.ledger.clock import Clock
from tallgrass_server.ledger.writer import LedgerWriter
from tallgrass_server.monitoring.recorder import open_recorder
from tallgrass_server.serving.backends import (
    Backend,
    InProcess,
    OwnTriton,
    RunningTriton,
    exiting_if_stuck,
)
from tallgrass_server.serving.model_set import ModelOptions, ModelSet
from tallgrass_server.serving.on_stop import ending_at_limit, unless_limit
from tallgrass_server.serving.supervisor import serve, watch_parent
from tallgrass_server.triton import install
from tallgrass_server.triton.address import parse_address


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    """All that `tallgrass serve` is told but its models. Each is the flag of its name."""

    data_dir: Path
    host: str
    grpc_port: int
    http_port: int | None
    metrics_port: int
    no_auth: bool
    tls_cert: Path | None
    tls_key: Path | None
    trusted_network: bool
    queue_tokens: int
    gpu_hour_price: float | None
    ledger: Path | None
    stop_when_idle: float | None
    max_spend: float | None
    on_stop: str | None
    request_log: Path | None
    triton: str | None
    triton_wait: float
    in_process: bool


def run_server(models: ModelOptions, settings: ServerSettings) -> None:
    """Serve until a signal or a limit. Whatever can be refused is, before a model is downloaded."""
    _check_limits(settings)
    host, keys, anyone = settings.host, KeyFile(settings.data_dir), settings.no_auth
    tls = load_tls(settings.tls_cert, settings.tls_key)
    guard = make_guard(
        host, keys, no_auth=anyone, tls=bool(tls), trusted_network=settings.trusted_network
    )
    ports = settings.grpc_port, settings.http_port, settings.metrics_port
    endpoints = plan_endpoints(host, *ports, tls)
    if guard.needs_key:
        progress.print(f"Every request needs one of the keys in {keys.path}")
    triton = parse_address(settings.triton) if settings.triton else None

    def fetch() -> tuple[ModelSet, Backend]:
        model_set = ModelSet(models, weights=triton is None)
        if triton:
            return model_set, RunningTriton(triton, settings.triton_wait)
        return model_set, local_backend(settings.data_dir, in_process=settings.in_process)

    # Before the models are fetched, since the GPU is paid for meanwhile.
    with ExitStack() as opened:
        recorder = opened.enter_context(open_recorder(settings.request_log))
        writer = _open_ledger(settings)
        # Which of a folder's ledgers a server gets depends on who else runs, so all of them count.
        folder = None if settings.ledger else settings.data_dir
        limits = Limits(writer, settings.stop_when_idle, settings.max_spend, folder)
        recording = opened.pop_all()
    limits.poll()
    ending = ending_at_limit(limits, settings.on_stop, writer.file)
    with exiting_if_stuck(), ending, recording, writer:
        if limits.stop:
            return
        budgets = Budgets(writer, None if anyone else claim_budgets(settings.data_dir))
        budgets.check_enforceable(guard.keys)
        model_set, backend = unless_limit(limits, fetch)
        admission = Admission(settings.queue_tokens, model_set.slots)
        gateway = Gateway(guard, budgets, admission, writer, recorder, limits)
        serve(model_set, backend, gateway, endpoints)


def run_embedded(models: ModelOptions, settings: ServerSettings) -> None:
    """Serve the parent process until it ends: by gRPC on any port, with no keys and no files."""
    is_wanted = watch_parent()
    if not install.is_installed():
        # The parent may yet refuse its own input, and then nothing is to be downloaded.
        is_wanted.wait()
    with (
        exiting_if_stuck(),
        open_recorder(None) as recorder,
        LedgerWriter(_new_accounts(settings), None) as writer,
    ):
        model_set = ModelSet(models)
        admission = Admission(settings.queue_tokens, model_set.slots)
        gateway = Gateway(Guard(None), Budgets(writer), admission, writer, recorder)
        endpoints = Endpoints("127.0.0.1", 0, None, None, None)
        serve(model_set, embedded_backend(), gateway, endpoints, says_ready=False)


def local_backend(data_dir: Path, *, in_process: bool) -> Backend:
    """A Triton of the server's own, with its log in the data folder, unless told to go without."""
    if in_process:
        return InProcess()
    log = data_dir / "triton.log"
    try:
        data_dir.mkdir(parents=True, exist_ok=True)
        log.touch()
    except OSError as error:
        if error.errno == errno.ENOSPC:
            return OwnTriton(install.install(), log=None)
        raise InputError(f"cannot write {log}: {error.strerror}; pick another --data-dir") from None
    progress.print(f"Triton's log is {log}")
    return OwnTriton(install.install(), log)


def embedded_backend() -> Backend:
    """Triton where it can run, and otherwise this process."""
    if reason := install.obstacle():
        progress.print(f"Going without Triton: {reason}")
        return InProcess()
    return OwnTriton(install.install(), log=None)


def _check_limits(settings: ServerSettings) -> None:
    check_usd(settings.max_spend, "--max-spend")
    if settings.max_spend is not None and not settings.gpu_hour_price:
        raise InputError("--max-spend needs a --gpu-hour-price above 0")
    if settings.on_stop is not None:
        if settings.stop_when_idle is None and settings.max_spend is None:
            raise InputError("--on-stop runs only after --stop-when-idle or --max-spend; give one")
        if not settings.on_stop.strip():
            raise InputError("--on-stop is empty; give it a command")


def _new_accounts(settings: ServerSettings) -> Accounts:
    return Accounts(clock := Clock(), clock.process_started, settings.gpu_hour_price)


def _open_ledger(settings: ServerSettings) -> LedgerWriter:
    accounts, price = _new_accounts(settings), settings.gpu_hour_price
    if settings.ledger:
        writer = LedgerWriter(accounts, settings.ledger.expanduser())
    else:
        writer = LedgerWriter.in_folder(accounts, settings.data_dir)
    writer.count_other_ledgers(settings.data_dir)
    rate = "with no --gpu-hour-price" if price is None else f"at ${price:g} a GPU-hour"
    progress.print(f"The ledger is {writer.file}, {rate}")
    return writer
