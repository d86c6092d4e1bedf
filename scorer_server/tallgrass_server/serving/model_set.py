"""The models that a server hosts: checked, fetched and given their engines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tallgrass.protocol.errors import InputError
from tallgrass.protocol.info import ModelInfo
from tallgrass.system.console import progress
from tallgrass_server.engines.contract import Engine
from tallgrass_server.engines.gpus import gpu_gb
from tallgrass_server.engines.onnx.file import require_graph
from tallgrass_server.engines.settings import (
    EngineSettings,
    choose_engine,
    engine_arguments,
    require_engine,
)
from tallgrass_server.gateway import cascade
from tallgrass_server.gateway.scoring import RestrictedModel, ServedModel, SingleModel
from tallgrass_server.ledger.metered_engine import MeteredEngine
from tallgrass_server.models.gpu_memory import SHARE, Demand, share_gpu
from tallgrass_server.models.locate import Source, commit_of, locate, with_weights
from tallgrass_server.models.temperature import read_temperatures, require_calibration
from tallgrass_server.prompt.compiler import Compiler
from tallgrass_server.serving.aliases import all_aliases, read_aliases
from tallgrass_server.triton.repository import triton_name

# ONNX and torch run one request while the next are compiled and sent. vLLM batches them.
_SLOTS = {"onnx": 3, "torch": 3, "vllm": 32}


@dataclass(frozen=True)
class ModelOptions:
    """Which models to serve, and how."""

    models: Sequence[str]
    engine: str
    engine_arguments: Mapping[str, Any]
    instruction: Path | None
    # The fast model and the strong one, or nothing.
    cascade: Sequence[str] = ()
    threshold: float = 0.8
    temperatures: Sequence[str] = ()
    # False if the first model is the default only because the user named none.
    default_is_named: bool = True
    # Each is NAME=MODEL.
    aliases: Sequence[str] = ()


class ModelSet:
    """A server's models, with their files, compilers and engine settings."""

    def __init__(self, options: ModelOptions, *, weights: bool = True, pull: bool = False) -> None:
        """Find and fetch the models, refusing what can be refused before each download.

        Without `weights`, the engines run elsewhere and only the compilers' files are needed.
        With `pull`, the newest files are fetched for a server that starts later.
        """
        self._options = options
        self._names, sources = _name_sources([*options.models, *options.cascade])
        if options.cascade and cascade.NAME in sources:
            raise InputError(f"a model beside a cascade cannot be named {cascade.NAME!r}")
        if len({self._names[given] for given in options.cascade}) != len(options.cascade):
            raise InputError("a cascade needs two different models")
        own_names = [*sources, cascade.NAME] if options.cascade else [*sources]
        aliases = read_aliases(options.aliases, {name: name for name in own_names} | self._names)
        self._cards = cards = {name: source.card for name, source in sources.items()}
        self._temperatures = read_temperatures(options.temperatures, cards)
        self._engines = {
            name: choose_engine(
                source.card, source.folder, options.engine, options.engine_arguments
            )
            for name, source in sources.items()
        }
        self._arguments = {
            name: engine_arguments(self._engines[name], card, options.engine_arguments)
            for name, card in cards.items()
        }
        self._gpu_gb = gpu_gb() if weights and "vllm" in self._engines.values() else None
        for card in cards.values():
            if card.bobcat and not pull:
                require_calibration(card, self._temperatures)
        self._share_gpu({name: source.folder for name, source in sources.items()})
        for name, source in sources.items() if weights else ():
            if self._engines[name] == "onnx":
                require_graph(source.folder, source.given)
            elif not pull:
                require_engine(self._engines[name], source.card)

        self.models = {
            name: locate(source, options.instruction, weights=False, refresh=pull)
            for name, source in sources.items()
        }
        folders = {name: model.folder for name, model in self.models.items()}
        self._share_gpu(folders)
        for model in self.models.values():
            if model.is_bobcat and not pull:
                require_calibration(model.card, self._temperatures)
        bobcats = [name for name, model in self.models.items() if model.is_bobcat]
        self._aliases = all_aliases(aliases, bobcats, [self._names[g] for g in options.cascade])
        self._compilers = {n: Compiler(m.folder, m.instruction) for n, m in self.models.items()}

        for model in self.models.values() if weights else ():
            with_weights(model, refresh=pull)
        self.settings = {
            name: EngineSettings(self._engines[name], str(folders[name].absolute()), arguments)
            for name, arguments in self._share_gpu(folders).items()
        }

    @property
    def slots(self) -> int:
        """Enough requests at once to keep the engines busy. More could not be put in fair order."""
        return sum(_SLOTS[settings.engine] for settings in self.settings.values())

    def follow(self, loaded: Mapping[str, Path]) -> None:
        """Take up the commits of the folders that the engines have loaded, by model.

        `main` may have moved between Triton's `pull` and this gateway's start.
        """
        for name, folder in loaded.items():
            model, commit = self.models[name], commit_of(folder)
            if commit is None or commit_of(model.folder) in (None, commit):
                continue
            if model.source.is_pinned:
                raise InputError(
                    f"Triton holds {name} at revision {commit}, and this gateway was given "
                    f"{model.folder.name}; give both the same one"
                )
            progress.print(f"Taking up revision {commit} of {name}, which Triton holds")
            found = locate(model.source.at(commit), self._options.instruction, weights=False)
            self._compilers[name] = Compiler(found.folder, found.instruction)
            self.models[name] = replace(found, source=model.source)

    def host(self, engines: Mapping[str, Engine]) -> dict[str, ServedModel]:
        """Everything that a request can name, the default first."""
        served = {name: self._host(name, engines[name]) for name in self.models}
        named: dict[str, ServedModel] = {}
        first = next(iter(self._cards.values()))
        if self._options.cascade:
            fast, strong = (self._names[given] for given in self._options.cascade)
            limits = self._options.threshold, self._cards[fast].cascade_tokens
            named[cascade.NAME] = cascade.Cascade(served[fast], served[strong], *limits)
        elif first.domain and not self._options.default_is_named:
            named[""] = RestrictedModel(served[first.name], first.domain)
        named |= served | {given: served[name] for given, name in self._names.items()}
        default = next(iter(named.values()))
        for alias, name in self._aliases.items():
            named.setdefault(alias, named[name] if name else default)
        return named

    def _host(self, name: str, engine: Engine) -> SingleModel:
        model, compiler = self.models[name], self._compilers[name]
        info = ModelInfo(
            name,
            description=model.description,
            revision=model.revision,
            engine=self.settings[name].engine,
            max_options=compiler.max_options,
            max_prompt_tokens=compiler.max_prompt_tokens,
        )
        metered = MeteredEngine(engine, lane=None if info.engine == "vllm" else name)
        temperatures = self._temperatures.get(name, model.card.temperatures)
        return SingleModel(info, compiler, metered, temperatures)

    def _share_gpu(self, folders: Mapping[str, Path | None]) -> dict[str, dict[str, Any]]:
        """Each engine's arguments, with vLLM's share of the GPU as far as sizes are known yet."""
        demands = [Demand(self._cards[n], folders[n], self._arguments[n]) for n in folders]
        shares = dict(zip(folders, share_gpu(demands, self._gpu_gb), strict=True))
        return {
            name: arguments | ({SHARE: shares[name]} if self._engines[name] == "vllm" else {})
            for name, arguments in self._arguments.items()
        }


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
