"""A new run folder that holds another's game up to one of its saves."""

import shutil
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from tallgrass._stored import RUN, BadRun, StoredRun
from tallgrass_harness.run_folder import RunFolder, check_writable

_OWN = ("run_id", "format_version", "experiment")


def source_of(save: Path) -> StoredRun:
    if not (save.is_file() and (save.parent.parent / RUN).exists()):
        raise BadRun(f"{save} is no save in a run folder, which has the log that goes with it")
    return StoredRun.read(save.parent.parent)


def branch(
    save: Path,
    out: Path | None,
    details: Mapping[str, Any] | None = None,
) -> Path:
    """The run that it comes from is left as it is. `details` go into the new run.json."""
    source = source_of(save)
    logged = sum(1 for _ in source.outlines())
    decisions = int(save.stem) if save.stem.isdecimal() else logged
    if decisions > logged:
        raise BadRun(f"{save} is from after the end of its run's log")
    check_writable(out := out or source.path.resolve().parent)
    with source.checked():
        game, seed = str(source.details["game"]), int(source.details["seed"])
        resumes = [one for one in source.details.get("resumes", []) if one["after"] < decisions]
        origin = {"run_id": source.details["run_id"], "after": decisions}
    kept = {k: v for k, v in source.details.items() if k not in _OWN} | dict(details or {})
    with closing(RunFolder.create(out, game, seed)) as folder:
        for log in source.path.glob("*.jsonl"):
            shutil.copyfile(log, folder.path / log.name)
        for file in source.path.glob("*/*.*"):
            number = file.name.partition(".")[0]
            if number.isdecimal() and int(number) <= decisions:
                folder.write(f"{file.parent.name}/{file.name}", file.read_bytes())
        folder.reopen(decisions, kept | {"resumes": resumes, "branched_from": origin})
    return folder.path
