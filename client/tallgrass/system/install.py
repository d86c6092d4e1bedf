"""What is installed, and the command that installs an extra that is not."""

import json
import shlex
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tallgrass.protocol.errors import TallgrassError


@cache
def version() -> str:
    return metadata.version("tallgrass")


@dataclass(frozen=True)
class Extra:
    """An optional part of the install, as in `pip install '.[NAME]'`."""

    name: str
    # Those that it brings, with spaces between.
    modules: str

    @property
    def is_installed(self) -> bool:
        try:
            return all(find_spec(module) for module in self.modules.split())
        except ModuleNotFoundError:
            # The parent of a dotted name.
            return False

    def require(self, purpose: str) -> None:
        if not self.is_installed:
            raise TallgrassError(
                f"{purpose} needs the {self.name} extra. "
                f"Install it with: {install_command(self.name)}"
            )


SERVER_EXTRA = Extra(
    "server",
    "aiohttp grpc_health grpc_reflection huggingface_hub jinja2 numpy onnxruntime "
    "platformdirs prometheus_client psutil tokenizers tritonclient",
)
CPU_EXTRA = Extra("cpu", f"{SERVER_EXTRA.modules} onnx torch transformers")
GPU_EXTRA = Extra("gpu", f"{SERVER_EXTRA.modules} vllm")
OTEL_EXTRA = Extra("otel", "opentelemetry.sdk opentelemetry.exporter.otlp")
VIDEO_EXTRA = Extra("video", "av noto_cjk_sans_otc PIL")


def install_command(extra: str) -> str:
    """The pip command for an extra, from this copy's source: the name on PyPI is not ours."""
    origin = json.loads(metadata.distribution("tallgrass").read_text("direct_url.json") or "{}")
    url = origin.get("url")
    if url is None:
        return f"pip install '.[{extra}]' (in a clone of Tallgrass)"
    if origin.get("dir_info", {}).get("editable"):
        return f"pip install -e {shlex.quote(f'{url2pathname(urlsplit(url).path)}[{extra}]')}"
    if vcs := origin.get("vcs_info"):
        # Older versions of pip refuse such a URL unless it has a host.
        url = url.replace("file:///", "file://localhost/")
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"pip install {shlex.quote(f'tallgrass[{extra}] @ {url}')}"
