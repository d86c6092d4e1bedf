"""What is installed, and the command that installs an extra that is not."""

import json
import shlex
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tallgrass._errors import TallgrassError

_SERVER = (
    "aiohttp filelock grpc_health grpc_reflection huggingface_hub jinja2 numpy platformdirs "
    "prometheus_client psutil tokenizers tritonclient"
)
_MODULES = {
    "server": _SERVER,
    "cpu": f"{_SERVER} torch transformers",
    "gpu": f"{_SERVER} vllm",
    "gold": "pyboy filelock numpy orjson platformdirs",
    "video": "av noto_cjk_sans_otc PIL",
    "showdown": "poke_env filelock orjson platformdirs websockets",
}


@cache
def version() -> str:
    return metadata.version("tallgrass")


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra].split())


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise TallgrassError(
            f"{purpose} needs the {extra} extra. Install it with: {install_command(extra)}"
        )


def install_command(extra: str) -> str:
    """Install from where this copy came from: the name on PyPI is not ours."""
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
