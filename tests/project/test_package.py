"""The distribution, as a user installs it."""

import filecmp
import inspect
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from urllib.parse import urljoin

import httpx
import pytest

import tallgrass
from scripts.stubs import stale
from tests.support.processes import ENVIRONMENT, ROOT, assert_refused

HEAVY = {
    "numpy",
    "onnxruntime",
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


def pip(programs, *arguments):
    """This environment's pip, for another that has none."""
    return run(sys.executable, "-m", "pip", "--python", programs / "python", *arguments, check=True)


def python_in(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built by way of the source archive, as an install from a package index would be."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def base_install(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    venv.create(folder)
    pip(folder / "bin", "install", "--no-compile", "-c", ROOT / "requirements.lock", wheel)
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
    assert not set(result.stdout.split()) & {*HEAVY, "typer", "rich", "httpx", "urllib.request"}


def test_the_wheel_holds_all_four_packages_and_their_data(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    assert {
        "tallgrass/py.typed",
        "tallgrass_server/triton/model.py",
        "tallgrass_server/models/sprout/model.onnx",
        "tallgrass_harness/games/gold/data/english.sym",
        "tallgrass_harness/games/gold/data/looks.toml",
        "tallgrass_harness/games/showdown/estimates/modifiers.toml",
        "tallgrass_harness/games/showdown/simulator/bridge.js",
        "tallgrass_harness/games/showdown/simulator/package-lock.json",
        "tallgrass_harness/games/gold/players/reference/knowledge.toml",
        "tallgrass_harness/viewer/page/index.html",
        "tallgrass_walkthrough/english/events.toml",
    } <= set(names)


def test_the_base_install_is_thin_and_scores(base_install, server, tmp_path):
    installed = pip(base_install, "freeze").stdout.lower()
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


def test_the_base_install_serves_the_dashboard(base_install, server):
    command = [base_install / "tallgrass", "dashboard", "--port=0", "--scorer", server.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            root = process.stdout.readline().partition("?")[0]
            for name in ("", "page.css", "dashboard.css", "dashboard.js", "api/trends"):
                assert httpx.get(root + name, trust_env=False, timeout=60).is_success
        finally:
            process.terminate()


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve"], "server"),
        (["keys", "list"], "server"),
        (["pull", "bobcat-1.1"], "server"),
        (["score", ROOT / "examples/gold-decision.json"], "server"),
        (["play", "gold", "--rom", "any"], "gold"),
        (["play", "showdown"], "showdown"),
        (["ablate"], "showdown"),
        (["video", "any"], "video"),
    ],
)
def test_a_missing_extra_prints_the_command_that_installs_it(base_install, wheel, arguments, extra):
    result = run(base_install / "tallgrass", *arguments)
    assert_refused(result, f"pip install 'tallgrass[{extra}] @ {wheel.as_uri()}'", status=1)


def test_the_base_install_writes_the_repositorys_rules_and_dashboards(base_install, tmp_path):
    run(base_install / "tallgrass", "monitoring", "--out", tmp_path, check=True)
    for folder, name in (
        ("", "rules.yaml"),
        ("grafana", "dashboards/cost.json"),
        ("grafana", "dashboards/scorer.json"),
    ):
        assert filecmp.cmp(tmp_path / folder / name, ROOT / "k8s/monitoring" / name, shallow=False)


def test_an_images_build_sees_all_that_the_wheel_is_made_of():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["hatch"]
    allowed = (ROOT / ".dockerignore").read_text("utf-8").splitlines()
    needed = settings["build"]["targets"]["wheel"]["force-include"]
    assert {f"!{path}" for path in needed} <= set(allowed)


def test_traces_without_the_extra_name_it_and_stop_nothing(base_install, wheel, server):
    command = [base_install / "tallgrass", "score", ROOT / "examples/gold-decision.json"]
    result = run("env", "OTEL_TRACES_EXPORTER=otlp", *command, "--scorer", server.address)
    assert "tokens billed" in result.stdout
    assert f"pip install 'tallgrass[otel] @ {wheel.as_uri()}'" in result.stderr


def test_the_base_install_reports_on_runs(base_install, tmp_path):
    shutil.copytree(ROOT / "tests/released/525a027/runs", tmp_path, dirs_exist_ok=True)
    assert "95% interval" in run(base_install / "tallgrass", "report", tmp_path).stdout
    assert (
        run(base_install / "python", "-c", "import tallgrass_harness.viewer.server").returncode == 0
    )
    assert_refused(run(base_install / "tallgrass", "resume", tmp_path), "[showdown]", status=1)


def test_the_example_game_gets_every_command_beside_the_wheel(base_install, server, tmp_path):
    def tallgrass(*arguments):
        result = run(base_install / "tallgrass", *arguments, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result.stdout

    example = shutil.copytree(ROOT / "examples/own-game", tmp_path / "own-game")
    assert len((example / "ferry/game.py").read_text("utf-8").splitlines()) < 80
    pip(base_install, "install", example)
    shutil.rmtree(example)
    page = python_in("docs/own-game.md")
    assert run(base_install / "python", "-c", page, cwd=tmp_path, check=True).stdout
    assert "mine" in tallgrass("report", "runs").lower()

    flags = ["--scorer=thrifty", "--games=40", "--jobs=2", "--capacity=25", "--max-decisions=3"]
    played = json.loads(tallgrass("play", "ferry", *flags, "--out=ferry", "--json"))["runs"]
    assert {one["outcome"] for one in played} == {"limit"}
    resumed = json.loads(tallgrass("resume", "ferry", "--max-decisions=99", "--json"))["runs"]
    assert {one["outcome"] for one in resumed} == {"won", "lost"}
    first = f"ferry/{played[0]['run_id']}"
    assert "each state, choice and result" in tallgrass("replay", first, "--verify")
    assert "coins" in tallgrass("report", "ferry", "--html=report.html")
    assert "A is better" in tallgrass("experiment", "ferry", "--b=scorer=random")
    load = ["--scorer", server.address, "--trace=ferry", "--requests=5", "--warm-up=0", "--json"]
    assert json.loads(tallgrass("loadtest", *load))["result"]["answered"] == 5

    watch = [base_install / "tallgrass", "watch", first, "--port=0"]
    with subprocess.Popen(watch, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            address = urljoin(viewer.stdout.readline().strip(), "api/decision")
            query = {"run": played[0]["run_id"], "n": 1}
            assert "this crate" in httpx.get(address, params=query, trust_env=False).text
        finally:
            viewer.terminate()

    # Training needs torch, which is lent from this environment to spare a second install.
    borrowed = next(base_install.parent.glob("lib/*/site-packages")) / "borrowed.pth"
    borrowed.write_text(sysconfig.get_path("purelib"))
    try:
        tallgrass("distil", "ferry", "--out=student", "--steps=2", "--batch=4")
    finally:
        borrowed.unlink()
    assert (tmp_path / "student/model.safetensors").exists()


def test_the_server_extra_scores_with_sprout_and_names_the_extra_for_the_rest(wheel, tmp_path):
    venv.create(tmp_path)
    # Without the lock, as a user's pip takes the newest versions that are allowed.
    pip(programs := tmp_path / "bin", "install", "--no-compile", f"{wheel}[server]")
    assert not re.search("torch|transformers", pip(programs, "freeze").stdout)
    score = [programs / "tallgrass", "score", ROOT / "examples/gold-decision.json"]
    assert "tokens billed" in run(*score, "--model=sprout").stdout
    assert "ONNX Runtime" in run(programs / "tallgrass", "doctor").stdout
    for needs_torch in ([*score, "--model=nobody/absent"], [score[0], "distil", "a", "--out=b"]):
        result = run("env", "HF_HUB_OFFLINE=1", *needs_torch, cwd=tmp_path)
        assert (result.returncode, "pip install 'tallgrass[cpu] @" in result.stderr) == (1, True)


def test_import_linter_guards_every_private_module():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]
    contracts = settings["importlinter"]["contracts"]
    guarded = {name for one in contracts for name in one.get("protected_modules", ())}
    packages = [ROOT / path for path in settings["hatch"]["build"]["targets"]["wheel"]["packages"]]
    private = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for package in packages
        for file in package.rglob("_[!_]*")
        if "__pycache__" not in file.parts
    }
    assert private
    assert private <= guarded


def test_a_changed_proto_makes_the_stubs_stale(tmp_path):
    protos = shutil.copytree(ROOT / "proto", tmp_path / "proto")
    with (protos / "tallgrass/v1/scorer.proto").open("a") as file:
        file.write("message Added {}\n")
    assert "scorer_pb2.py" in [path.name for path in stale(protos, ROOT / "client")]


@pytest.mark.parametrize("page", ["README.md", "docs/client.md"])
def test_the_python_in_the_docs_runs(server, page):
    code = python_in(page).replace("grpc://127.0.0.1:7070", server.address)
    result = run(sys.executable, "-c", code)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout
