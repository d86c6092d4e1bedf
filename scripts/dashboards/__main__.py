"""Write the dashboards, or with --check fail if the committed ones are stale."""

import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from scripts.dashboards import cost, scorer

FOLDER = Path(__file__).parents[2] / "k8s/monitoring/dashboards"

for name, dashboard in {"cost": cost.dashboard(), "scorer": scorer.dashboard()}.items():
    file = FOLDER / f"{name}.json"
    built = dashboard.build()
    for number, panel in enumerate(built.panels or [], 1):
        panel.id_val = number
    text = JSONEncoder(sort_keys=True, indent=1).encode(built) + "\n"
    if "--check" not in sys.argv:
        file.write_text(text, encoding="utf-8")
    elif not file.exists() or file.read_text(encoding="utf-8") != text:
        sys.exit(f"{file} is stale. Run `make dashboards`.")
