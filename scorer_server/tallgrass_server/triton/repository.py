"""Writes a model's entry in a Triton model repository."""

import json
import re
from dataclasses import asdict
from pathlib import Path

from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2 as triton

from tallgrass_server.engines.settings import EngineSettings
from tallgrass_server.triton import tensors

_MODEL_FILE = "from tallgrass_server.triton.model import TritonPythonModel  # noqa: F401\n"


def triton_name(name: str) -> str:
    """A model's name in Triton, where it names a folder and passes through a shell."""
    return re.sub(r"[^A-Za-z0-9_.-]|^\.", "_", name)


def write_model(repository: Path, name: str, settings: EngineSettings) -> Path:
    def declare(tensor: str, kind: str) -> list[dict[str, object]]:
        return [{"name": tensor, "data_type": f"TYPE_{kind}", "dims": [-1]}]

    config = triton.ModelConfig(
        name=triton_name(name),
        backend="python",
        input=declare(tensors.INPUT, tensors.INPUT_TYPE),
        output=declare(tensors.OUTPUT, tensors.OUTPUT_TYPE),
        # Only a decoupled model overlaps requests, which vLLM needs in order to batch them.
        model_transaction_policy={"decoupled": True},
        # One instance, whatever the number of GPUs: the engine places itself.
        instance_group=[{"count": 1, "kind": "KIND_CPU"}],
        parameters={"settings": {"string_value": json.dumps(asdict(settings))}},
    )
    folder = repository / triton_name(name)
    (folder / "1").mkdir(parents=True, exist_ok=True)
    (folder / "config.pbtxt").write_text(text_format.MessageToString(config), encoding="utf-8")
    (folder / "1" / "model.py").write_text(_MODEL_FILE, encoding="utf-8")
    return folder
