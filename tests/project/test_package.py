"""The distribution, as a user installs it."""

import inspect
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

import tallgrass
from scripts.stubs import stale
from tests.support.processes import COMMAND, ENVIRONMENT, ROOT, assert_refused

HEAVY = {
    "numpy",
    "poke_env",
    "pyboy",
    "torch",
    "transformers",
    "tritonclient",
    "tokenizers",
    "vllm",
}


def run(*command, **options):
    command = list(map(str, command))
    return subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, as an install from a package index would be."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def base_install(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    run(sys.executable, "-m", "venv", folder, check=True)
    run(folder / "bin/pip", "install", "-c", ROOT / "requirements.lock", wheel, check=True)
    return folder / "bin"


def test_the_public_names():
    assert " ".join(tallgrass.__all__) == (
        "AccessDenied AsyncClient BadReply BudgetSpent Choice ChoiceAnswer Client Cost "
        "DeadlineExceeded Info InputError InvalidRequest Limits ModelInfo Noul NoulAnswer "
        "Overloaded Reply Request Score ScoreAnswer Scorer ScorerError "
        "TallgrassError Timing Unavailable UnknownModel Usage"
    )
    classes = [getattr(tallgrass, name) for name in tallgrass.__all__]
    errors = [c for c in classes if inspect.isclass(c) and Exception in c.__mro__]
    assert all(issubclass(error, tallgrass.TallgrassError) for error in errors)


def test_importing_the_client_loads_nothing_heavy_and_no_command_line():
    result = run(sys.executable, "-c", "import sys, tallgrass; print(*sys.modules)", check=True)
    assert not set(result.stdout.split()) & {*HEAVY, "typer", "rich", "httpx"}


def test_the_wheel_holds_all_four_packages_and_their_data(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {
        "tallgrass/py.typed",
        "tallgrass_server/triton/model.py",
        "tallgrass_harness/gold/data/english.sym",
        "tallgrass_harness/gold/data/looks.toml",
        "tallgrass_harness/showdown/estimates/modifiers.toml",
        "tallgrass_harness/showdown/simulator/bridge.js",
        "tallgrass_harness/showdown/simulator/package-lock.json",
        "tallgrass_harness/players/reference/gold/knowledge.toml",
        "tallgrass_harness/viewer/page/index.html",
        "tallgrass_walkthrough/english/events.toml",
    } <= set(names)


def test_the_base_install_is_thin_and_scores(base_install, server, tmp_path):
    installed = run(base_install / "pip", "freeze").stdout.lower()
    assert not set(re.findall(r"^[\w-]+", installed, re.MULTILINE)) & HEAVY
    example = ROOT / "examples/gold-decision.json"
    command = [base_install / "tallgrass", "score", example, "--scorer", server.address]
    assert "tokens billed" in run(*command, cwd=tmp_path).stdout
    load = ["loadtest", "--scorer", server.http, "--requests=3", "--warm-up=0", "--html=a.html"]
    assert run(base_install / "tallgrass", *load, cwd=tmp_path).returncode == 0
    assert (
        "loadtest-"
        in run(base_install / "tallgrass", "cost", "--scorer", server.http, "--limit=0").stdout
    )
    assert run(base_install / "tallgrass", "doctor").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve"], "server"),
        (["keys", "list"], "server"),
        (["pull", "bobcat-1.1"], "server"),
        (["score", ROOT / "examples/gold-decision.json"], "cpu"),
        (["play", "gold", "--rom", "any"], "gold"),
        (["play", "showdown"], "showdown"),
        (["ablate"], "showdown"),
        (["video", "any"], "video"),
    ],
)
def test_a_missing_extra_prints_the_command_that_installs_it(base_install, wheel, arguments, extra):
    result = run(base_install / "tallgrass", *arguments)
    assert_refused(result, f"pip install 'tallgrass[{extra}] @ {wheel.as_uri()}'", status=1)


def test_the_base_install_reports_on_runs(base_install, tmp_path):
    run(COMMAND, "play", "showdown", "--scorer=random", "--out", tmp_path, check=True)
    assert "95% interval" in run(base_install / "tallgrass", "report", tmp_path).stdout
    assert (
        run(base_install / "python", "-c", "import tallgrass_harness.viewer.server").returncode == 0
    )
    assert_refused(run(base_install / "tallgrass", "resume", tmp_path), "[showdown]", status=1)


def test_a_changed_proto_makes_the_stubs_stale(tmp_path):
    protos = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    with (protos / "tallgrass/v1/scorer.proto").open("a") as file:
        file.write("message Added {}\n")
    assert "scorer_pb2.py" in [path.name for path in stale(protos, ROOT / "client")]


@pytest.mark.parametrize("page", ["README.md", "docs/client.md"])
def test_the_python_in_the_docs_runs(server, page):
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL
    )
    code = "\n".join(blocks).replace("grpc://127.0.0.1:7070", server.address)
    result = run(sys.executable, "-c", code)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout
