"""The models that a server hosts: checked, fetched and given their engines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tallgrass._errors import InputError
from tallgrass._info import ModelInfo
from tallgrass_server.engines.contract import Engine
from tallgrass_server.engines.settings import (
    EngineSettings,
    choose_engine,
    engine_arguments,
    require_engine,
)
from tallgrass_server.gateway import cascade
from tallgrass_server.gateway.hosted import Hosted, HostedModel
from tallgrass_server.ledger.tab import MeteredEngine
from tallgrass_server.models.locate import Source, locate
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.triton.repository import triton_name

# torch runs one request while the next are compiled and sent. vLLM batches them.
_SLOTS = {"torch": 3, "vllm": 32}


@dataclass(frozen=True)
class Wanted:
    """What the command line asks for."""

    models: Sequence[str]
    engine: str
    engine_arguments: Mapping[str, Any]
    instruction: Path | None
    # The fast model and the strong one, or nothing.
    cascade: Sequence[str] = ()
    threshold: float = 0.8


class Lineup:
    def __init__(self, wanted: Wanted, *, weights: bool = True, refresh: bool = False) -> None:
        """Without `weights`, the engines run elsewhere and only the compilers' files are needed."""
        self._wanted = wanted
        self._names, sources = _name_sources([*wanted.models, *wanted.cascade] or [""])
        if wanted.cascade and cascade.NAME in sources:
            raise InputError(f"a model beside a cascade cannot be named {cascade.NAME!r}")
        if len({self._names[given] for given in wanted.cascade}) != len(wanted.cascade):
            raise InputError("a cascade needs two different models")
        plans = {}
        for name, source in sources.items():
            engine = choose_engine(source.card, wanted.engine)
            if weights and not refresh:
                require_engine(engine, source.card)
            others = [other.card for other in sources.values() if other is not source]
            plans[name] = (
                engine,
                engine_arguments(engine, source.card, others, wanted.engine_arguments),
            )
        self.models = {
            name: locate(source, wanted.instruction, weights=weights, refresh=refresh)
            for name, source in sources.items()
        }
        self.settings = {
            name: EngineSettings(engine, str(self.models[name].folder), arguments)
            for name, (engine, arguments) in plans.items()
        }
        self._compilers = {n: Compiler(m.folder, m.instruction) for n, m in self.models.items()}

    @property
    def slots(self) -> int:
        """Enough requests at once to keep the engines busy. More could not be put in fair order."""
        return sum(_SLOTS[settings.engine] for settings in self.settings.values())

    def host(self, engines: Mapping[str, Engine]) -> dict[str, Hosted]:
        """Everything that a request can name, the default first."""
        hosted = {name: self._host(name, engines[name]) for name in self.models}
        named: dict[str, Hosted] = {}
        if self._wanted.cascade:
            fast, strong = (hosted[self._names[given]] for given in self._wanted.cascade)
            named[cascade.NAME] = cascade.Cascade(fast, strong, self._wanted.threshold)
        return named | hosted | {alias: hosted[name] for alias, name in self._names.items()}

    def _host(self, name: str, engine: Engine) -> HostedModel:
        model, compiler = self.models[name], self._compilers[name]
        info = ModelInfo(
            name,
            description=model.description,
            revision=model.revision,
            engine=self.settings[name].engine,
            max_options=compiler.max_options,
            max_prompt_tokens=compiler.max_prompt_tokens,
        )
        metered = MeteredEngine(engine, lane=name if info.engine == "torch" else None)
        return HostedModel(info, compiler, metered, model.card.temperatures)


def _name_sources(givens: Sequence[str]) -> tuple[dict[str, str], dict[str, Source]]:
    """Each way to write a model with its name, and each name with its source."""
    names: dict[str, str] = {}
    by_triton_name: dict[str, Source] = {}
    for given in givens:
        source = Source.parse(given)
        first = by_triton_name.setdefault(triton_name(source.card.name), source)
        if (first.card, first.folder) != (source.card, source.folder):
            raise InputError(
                f"{first.given!r} and {given!r} would both be served as {source.card.name!r}; "
                "rename a folder"
            )
        names[given] = names[source.card.repository] = source.card.name
    return names, {source.card.name: source for source in by_triton_name.values()}
