"""What `tallgrass doctor` checks for the server."""

import sysconfig
from collections.abc import Iterator
from dataclasses import replace
from importlib.metadata import version

from tallgrass.cli.doctor import Finding
from tallgrass.system.install import CPU_EXTRA, GPU_EXTRA, SERVER_EXTRA, install_command


def check() -> Iterator[Finding]:
    if not SERVER_EXTRA.is_installed:
        fix = f"not installed; to host models: {install_command('server')}"
        yield Finding("note", "server", fix)
        return
    from tallgrass_server.engines.gpus import has_gpu
    from tallgrass_server.engines.vllm.requirements import check_gpu_machine

    yield Finding("ok", "onnx", f"ONNX Runtime {version('onnxruntime')}, which runs sprout")
    others = (CPU_EXTRA, "torch", "other models and distil"), (GPU_EXTRA, "vllm", "Bobcat")
    for extra, package, purpose in others:
        if extra.is_installed:
            yield Finding("ok", package, version(package))
        else:
            fix = f"not installed; for {purpose}: {install_command(extra.name)}"
            yield Finding("note", package, fix)
    if not has_gpu():
        yield _as_note(_triton())
        yield Finding("note", "GPU", "none found; Bobcat needs one, small models do not")
        return
    # A laptop's card stops no game, and a build such as 0.31.0+cpu has needs of its own.
    is_for_bobcat = GPU_EXTRA.is_installed and "+" not in version("vllm")
    for finding in (_triton(), *check_gpu_machine()):
        yield finding if is_for_bobcat else _as_note(finding)


def _as_note(finding: Finding) -> Finding:
    return replace(finding, level="note") if finding.level == "FAIL" else finding


def _triton() -> Finding:
    from tallgrass_server.triton import install

    if reason := install.obstacle():
        fix = "use serve --in-process"
        if "libpython" in reason:
            fix = f"sudo apt install libpython{sysconfig.get_python_version()}, or {fix}"
        return Finding("FAIL", "Triton", f"cannot run here: {reason}; {fix}")
    cached = install.is_installed()
    state = "is in the cache" if cached else "will be downloaded on first use (55 MB)"
    return Finding("ok", "Triton", f"{install.TRITON_VERSION} {state}")
