"""Our Triton model with the engine's time taken out. benchmarks.gateway has Triton load this."""

from collections.abc import Sequence

from tallgrass_server.engines.contract import Engine, Prompt, Readout
from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import model


class _Instant:
    async def score(self, prompts: Sequence[Prompt]) -> Readout:
        return Readout([[0.0] * len(prompt.candidate_ids) for prompt in prompts], 0, 0, 0)

    async def close(self) -> None:
        pass


class TritonPythonModel(model.TritonPythonModel):
    def load(self, settings: EngineSettings) -> Engine:
        return _Instant()
