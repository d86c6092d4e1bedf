"""The least that a decoupled Python model can do. benchmarks.bare_parts has Triton load this."""

import sys
from typing import Any

import numpy as np
import triton_python_backend_utils as backend

from tallgrass_server.triton.model import output_tensor, report_unraisable

sys.unraisablehook = report_unraisable


class TritonPythonModel:
    """Answers each request with ten zeros, and reads nothing of it."""

    async def execute(self, requests: list[Any]) -> None:
        for request in requests:
            response = backend.InferenceResponse([output_tensor("out", np.zeros(10))])
            final = backend.TRITONSERVER_RESPONSE_COMPLETE_FINAL
            request.get_response_sender().send(response, flags=final)
