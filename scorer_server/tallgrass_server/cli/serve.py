"""`tallgrass serve`: its flags, and the checks that they fit together."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tallgrass.cli.options import time_option
from tallgrass.cost.money import check_usd
from tallgrass.protocol.address import DEFAULT_METRICS_PORT, DEFAULT_PORT
from tallgrass.protocol.errors import InputError
from tallgrass.system.install import SERVER_EXTRA
from tallgrass.transport.credentials import TRUSTED_NETWORK
from tallgrass_server.cli.options import (
    MODEL_HELP,
    DataDir,
    Engine,
    EngineArguments,
    EngineName,
    Instruction,
    data_folder,
    engine_option,
)
from tallgrass_server.engines.settings import parse_arguments
from tallgrass_server.models.catalogue import NAMES, SPROUT

if TYPE_CHECKING:
    from tallgrass_server.serving.model_set import ModelOptions

_port = partial(typer.Option, min=0, max=65535, metavar="PORT", rich_help_panel="Ports")
_access = partial(typer.Option, rich_help_panel="Access")
_cost = partial(typer.Option, rich_help_panel="Cost")
_YEAR = 365 * 86_400


@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """The flags that say what to serve."""

    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="NAME_OR_DIR",
            help=f"{MODEL_HELP} Repeatable; the first is the default.",
        ),
    ] = None
    cascade: Annotated[
        tuple[str, str] | None,
        typer.Option(
            metavar="FAST STRONG",
            help="Host two models. By default the fast one answers, and the strong one where the "
            "fast one is unsure.",
        ),
    ] = None
    cascade_threshold: Annotated[
        float,
        typer.Option(
            min=0, max=1, metavar="P", help="Under this top probability, ask the strong model."
        ),
    ] = 0.8
    temperatures: Annotated[
        list[str] | None,
        typer.Option(
            "--temperature",
            metavar="[MODEL=]T",
            help="Above 1 it evens out a model's probabilities, and below 1 it sharpens them. One "
            "number, or three for CHOICE,NOUL,SCORE questions. By default the publisher's, or 1. "
            "Repeatable.",
        ),
    ] = None
    aliases: Annotated[
        list[str] | None,
        typer.Option(
            "--alias",
            metavar="NAME=MODEL",
            help="Answer requests for NAME with a hosted model, for clients that ask for a fixed "
            "name such as jev-1.13.0. Repeatable.",
        ),
    ] = None
    instruction: Instruction = None
    engine: Engine = EngineName.AUTO
    engine_arguments: EngineArguments = None

    def options(self, *, embedded: bool) -> "ModelOptions":
        """The models to serve. For the embedded scorer, no name or an empty one is its default."""
        from tallgrass_server.serving.model_set import ModelOptions

        models = self.models or ([""] if embedded else [])
        if not (models or self.cascade):
            raise InputError(
                "say what to serve, with --model NAME or --cascade FAST STRONG. A name is a "
                f"folder, a Hugging Face repository, or one from the catalogue: {NAMES}"
            )
        return ModelOptions(
            [given or SPROUT.name for given in models] if embedded else models,
            self.engine,
            parse_arguments(self.engine_arguments or []),
            self.instruction,
            self.cascade or (),
            self.cascade_threshold,
            self.temperatures or (),
            default_is_named=models[:1] != [""],
            aliases=self.aliases or (),
        )


def serve(
    model_flags: ModelFlags,
    grpc_port: Annotated[int, _port(help="For gRPC clients. 0 is any free port.")] = DEFAULT_PORT,
    http_port: Annotated[
        int | None, _port(help="For System One's HTTP API. By default 7071; 0 is any.")
    ] = None,
    metrics_port: Annotated[int, _port(help="For Prometheus. 0 is any.")] = DEFAULT_METRICS_PORT,
    host: Annotated[
        str,
        _access(
            metavar="ADDRESS",
            help="Where to listen. To be reached from other machines, it needs keys and TLS.",
        ),
    ] = "127.0.0.1",
    no_auth: Annotated[bool, _access("--no-auth", help="Let anyone in, with no key.")] = False,
    tls_cert: Annotated[
        Path | None,
        _access(metavar="FILE", envvar="TALLGRASS_TLS_CERT", help="A PEM certificate chain."),
    ] = None,
    tls_key: Annotated[
        Path | None, _access(metavar="FILE", envvar="TALLGRASS_TLS_KEY", help="Its private key.")
    ] = None,
    trusted_network: Annotated[
        bool,
        _access(
            "--trusted-network",
            envvar=TRUSTED_NETWORK,
            help="Take keys without TLS, since nobody else can read this network.",
        ),
    ] = False,
    queue_tokens: Annotated[
        int,
        _access(min=1, metavar="N", help="Refuse requests while about this many tokens wait."),
    ] = 65_536,
    gpu_hour_price: Annotated[
        float | None,
        _cost(
            metavar="USD",
            envvar="TALLGRASS_GPU_HOUR_PRICE",
            help="What you pay for an hour of the GPU. With it, each request gets a cost.",
        ),
    ] = None,
    ledger: Annotated[
        Path | None,
        _cost(metavar="FILE", help="The record of costs. By default, ledger.sqlite in --data-dir."),
    ] = None,
    stop_when_idle: Annotated[
        float | None,
        time_option(
            "Stop after this long with no request to score, such as 30m.",
            least=1,
            most=_YEAR,
            envvar="TALLGRASS_STOP_WHEN_IDLE",
            rich_help_panel="Cost",
        ),
    ] = None,
    max_spend: Annotated[
        float | None,
        _cost(
            metavar="USD",
            envvar="TALLGRASS_MAX_SPEND",
            help="Stop once the GPU has cost this much, busy or idle. Earlier servers in the "
            "ledger count too, so a restart does not reset it.",
        ),
    ] = None,
    on_stop: Annotated[
        str | None,
        _cost(
            metavar="COMMAND",
            envvar="TALLGRASS_ON_STOP",
            help="A shell command to run after either of those two stops, such as one that shuts "
            "the machine down. A stopped server alone does not end the rent.",
        ),
    ] = None,
    request_log: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Add a line of JSON to this file for each request: who asked, how it ended and "
            "what it used, but never its text. - is standard output.",
        ),
    ] = None,
    triton: Annotated[
        str | None,
        engine_option(
            metavar="ADDRESS", help="Use a Triton that runs already, at HOST:PORT or unix:PATH."
        ),
    ] = None,
    triton_wait: Annotated[
        float,
        time_option(
            "How long that Triton may take to come up, such as 90 or 30m.", rich_help_panel="Engine"
        ),
    ] = 0,
    in_process: Annotated[
        bool, engine_option("--in-process", help="Run the models in this process, with no Triton.")
    ] = False,
    data_dir: DataDir = None,
    embedded: Annotated[bool, typer.Option("--embedded", hidden=True)] = False,
) -> None:
    """Host models for clients to ask, until Ctrl-C or a limit on time or cost.

    The models run in NVIDIA's Triton Inference Server, which this command starts. Once they are
    ready, it prints the address to give as --scorer.

    Example: tallgrass serve --model sprout
    """
    SERVER_EXTRA.require("tallgrass serve")
    from tallgrass_server.serving.startup import ServerSettings, run_embedded, run_server

    models = model_flags.options(embedded=embedded)
    if triton and in_process:
        raise InputError("--triton and --in-process exclude each other")
    if triton and model_flags.engine_arguments:
        raise InputError("a running Triton has its engine settings; pass --engine-arg to `pull`")
    check_usd(gpu_hour_price, "--gpu-hour-price")
    settings = ServerSettings(
        data_dir=data_folder(data_dir),
        host=host.strip("[]"),
        grpc_port=grpc_port,
        http_port=http_port,
        metrics_port=metrics_port,
        no_auth=no_auth,
        tls_cert=tls_cert,
        tls_key=tls_key,
        trusted_network=trusted_network,
        queue_tokens=queue_tokens,
        gpu_hour_price=gpu_hour_price,
        ledger=ledger,
        stop_when_idle=stop_when_idle,
        max_spend=max_spend,
        on_stop=on_stop,
        request_log=request_log,
        triton=triton,
        triton_wait=triton_wait,
        in_process=in_process,
    )
    (run_embedded if embedded else run_server)(models, settings)
