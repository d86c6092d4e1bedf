"""Generate the gRPC stubs from the proto, or with --check fail if the committed ones are stale."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PROTO = "tallgrass/v1/scorer.proto"


def generate(protos: Path, out: Path) -> None:
    plugins = sysconfig.get_path("scripts")
    outputs = [f"--python_out={out}", f"--grpc_python_out={out}"]
    types = [f"--mypy_out=quiet:{out}", f"--mypy_grpc_out=quiet:{out}"]
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *types, PROTO],
        env={**os.environ, "PATH": plugins + os.pathsep + os.environ["PATH"]},
        check=True,
    )


def stale(protos: Path, committed: Path) -> list[Path]:
    """The stubs that differ from what the proto generates."""
    with tempfile.TemporaryDirectory() as folder:
        fresh = Path(folder)
        generate(protos, fresh)
        return [
            name
            for name in sorted(path.relative_to(fresh) for path in fresh.rglob("*.py*"))
            if not (committed / name).exists()
            or (committed / name).read_bytes() != (fresh / name).read_bytes()
        ]


if __name__ == "__main__":
    if "--check" not in sys.argv:
        generate(ROOT / "proto", ROOT / "client")
    elif names := stale(ROOT / "proto", ROOT / "client"):
        sys.exit(f"Stale stubs: {', '.join(map(str, names))}. Run `make stubs`.")
