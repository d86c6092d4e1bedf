# Examples in docstrings run as tests. These modules import only with vLLM or inside Triton.
collect_ignore = [
    "scorer_server/tallgrass_server/engines/vllm_engine.py",
    "scorer_server/tallgrass_server/triton/model.py",
]


def pytest_addoption(parser):
    parser.addoption("--full-size", action="store_true", help="Run tests/drills at full size.")
    parser.addoption("--vllm-model", help="Run the Engine suite on this model too, under vLLM.")
    parser.addoption("--vllm-tolerance", type=float, default=0.5, help="For that model's logits.")
