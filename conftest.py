# Examples in docstrings run as tests. These modules import only with vLLM or inside Triton.
collect_ignore = [
    "scorer_server/tallgrass_server/engines/vllm_engine.py",
    "scorer_server/tallgrass_server/triton/model.py",
]


def pytest_addoption(parser):
    parser.addoption("--full-size", action="store_true", help="Run tests/drills at full size.")
