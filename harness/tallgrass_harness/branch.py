"""A new run folder that holds another's game up to one of its saves."""

import shutil
from contextlib import closing
from pathlib import Path

from tallgrass._stored import RUN, BadRun, StoredRun
from tallgrass_harness.run_folder import RunFolder, check_writable


def source_of(save: Path) -> StoredRun:
    if not (save.is_file() and (save.parent.parent / RUN).exists()):
        raise BadRun(f"{save} is no save in a run folder, which has the log that goes with it")
    return StoredRun.read(save.parent.parent)


def branch(save: Path, out: Path | None) -> Path:
    """The run that it comes from is left as it is."""
    source = source_of(save)
    logged = sum(1 for _ in source.decisions())
    decisions = int(save.stem) if save.stem.isdecimal() else logged
    if decisions > logged:
        raise BadRun(f"{save} is from after the end of its run's log")
    check_writable(out := out or source.path.resolve().parent)
    with source.checked():
        game, seed = str(source.details["game"]), int(source.details["seed"])
        resumes = [one for one in source.details.get("resumes", []) if one["after"] < decisions]
        origin = {"run_id": source.details["run_id"], "after": decisions}
    kept = {k: v for k, v in source.details.items() if k not in ("run_id", "format_version")}
    with closing(RunFolder.create(out, game, seed)) as folder:
        for log in source.path.glob("*.jsonl"):
            shutil.copyfile(log, folder.path / log.name)
        for file in save.parent.iterdir():
            if file.stem.isdecimal() and int(file.stem) <= decisions:
                folder.write(f"{save.parent.name}/{file.name}", file.read_bytes())
        folder.reopen(decisions, kept | {"resumes": resumes, "branched_from": origin})
    return folder.path
