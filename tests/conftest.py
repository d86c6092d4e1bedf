import shutil
import signal
from threading import Event

import pytest
from hypothesis import settings

from tallgrass_harness.games.showdown.factory import ShowdownFactory
from tests.support import tiny_models
from tests.support.processes import install, serving

# A shell's background job ignores Ctrl-C, and so would every command that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def full_size(request):
    return request.config.getoption("--full-size")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def showdown_factory():
    """The real simulator."""
    with ShowdownFactory(Event()) as opened:
        yield opened


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Tiny model folders, by name."""
    root = tmp_path_factory.mktemp("models")
    names = ("llama", "qwen-hybrid", "gemma-sliding")
    return {name: tiny_models.write_model(root / name, name) for name in names}


@pytest.fixture(scope="session")
def onnx_llama(tmp_path_factory):
    """A tiny model's folder, with its ONNX file."""
    from tallgrass_server.engines.onnx.export import export

    export(folder := tiny_models.write_model(tmp_path_factory.mktemp("onnx") / "llama", "llama"))
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory, models):
    """`tallgrass serve` on real Triton, with the models llama (the default) and gemma-sliding."""
    where = ["--in-process"] if install.obstacle() else []
    hosted = [f"--model={models[name]}" for name in ("llama", "gemma-sliding")]
    with serving(tmp_path_factory.mktemp("server"), *where, *hosted) as started:
        yield started


@pytest.fixture(scope="module")
def chromium():
    """Not for the session: while Playwright is open, no other event loop can run in this thread."""
    from playwright.sync_api import expect, sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        # One tab serves a file's tests, since a new one starts a process.
        yield playwright.chromium.launch(executable_path=program).new_page()


@pytest.fixture
def page(chromium):
    """A tab at desktop width. It must raise no error, and ask for nothing from outside."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url),
    }
    for event, listener in listeners.items():
        chromium.on(event, listener)
    chromium.set_viewport_size({"width": 1280, "height": 720})
    yield chromium
    chromium.goto("about:blank")
    chromium.unroute_all(behavior="ignoreErrors")
    for event, listener in listeners.items():
        chromium.remove_listener(event, listener)
    assert faults == []


@pytest.fixture(params=[(1280, 720), (360, 700)], ids=["desktop", "phone"])
def each_width(request, page):
    """Runs a test of `page` at both widths. At its end, nothing may be wider than the window."""
    width, height = request.param
    page.set_viewport_size({"width": width, "height": height})
    yield
    assert page.evaluate("document.documentElement.scrollWidth") <= width
