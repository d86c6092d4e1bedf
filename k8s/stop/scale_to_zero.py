"""Scales the StatefulSet `scorer` to zero, as the service account in the given folder."""

import os
import ssl
import sys
import time
from http.client import HTTPException, HTTPSConnection
from pathlib import Path

# All of them end before the liveness probe starts the gateway again.
TRIES, SECONDS = 5, 5


def scale_to_zero(account: Path) -> tuple[int, str]:
    """Give the API server's status and its words."""
    token, namespace = ((account / name).read_text().strip() for name in ("token", "namespace"))
    server = HTTPSConnection(
        os.environ["KUBERNETES_SERVICE_HOST"],
        int(os.environ["KUBERNETES_SERVICE_PORT"]),
        timeout=SECONDS,
        context=ssl.create_default_context(cafile=account / "ca.crt"),
    )
    server.request(
        "PATCH",
        f"/apis/apps/v1/namespaces/{namespace}/statefulsets/scorer/scale",
        '{"spec": {"replicas": 0}}',
        {"Authorization": f"Bearer {token}", "Content-Type": "application/merge-patch+json"},
    )
    response = server.getresponse()
    return response.status, response.read().decode(errors="replace")


def main() -> int:
    for attempt in range(TRIES):
        time.sleep(SECONDS if attempt else 0)
        try:
            status, words = scale_to_zero(Path(sys.argv[1]))
        except (OSError, HTTPException) as error:
            status, words = 0, str(error)
        if status == 200:
            print("Scaled to zero. To start again: kubectl scale statefulset scorer --replicas 1")
            return 0
        print(f"Cannot scale to zero: {words}", flush=True)
        if status in (401, 403, 404):
            break
    return 1


if __name__ == "__main__":
    sys.exit(main())
