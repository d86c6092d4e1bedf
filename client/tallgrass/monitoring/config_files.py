"""The text of the files that Prometheus and Grafana need to watch some scorers."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tallgrass.protocol.address import Address

PROMETHEUS_FILE, PROVISIONING = "prometheus.yaml", "grafana/provisioning"

_DASHBOARDS = "grafana/dashboards"
# pyproject.toml puts them into a wheel. A clone has them where kustomize needs them.
_IN_WHEEL = Path(__file__).parents[2] / "tallgrass_monitoring"
_DEPLOYED = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[3] / "k8s/monitoring"
_HEAD = """\
global:
  # A stopping gateway waits for two scrapes, for up to 20 s.
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [rules.yaml]

scrape_configs:
  - job_name: tallgrass"""


@dataclass(frozen=True)
class Scraping:
    """What Prometheus reads, and the files that let it in. Paths are absolute."""

    # Their metrics ports.
    scorers: Sequence[Address]
    gpu_exporters: Sequence[Address]
    key_file: Path | None
    ca_file: Path | None


def config_files(scraping: Scraping, folder: Path, prometheus_url: str) -> dict[str, str]:
    """Each file's text, by its path in `folder`, which is absolute."""

    def deployed(name: str) -> str:
        return (_DEPLOYED / name).read_text(encoding="utf-8")

    def for_grafana(name: str, old: str, new: str) -> str:
        # Grafana reads $NAME as a variable.
        return deployed(name).replace(old, _quoted(new.replace("$", "$$")))

    dashboards = sorted(file.name for file in (_DEPLOYED / "dashboards").glob("*.json"))
    return {
        PROMETHEUS_FILE: _prometheus_config(scraping),
        "rules.yaml": deployed("rules.yaml"),
        f"{PROVISIONING}/datasources/tallgrass.yaml": for_grafana(
            "grafana-datasource.yaml", "http://prometheus:9090", prometheus_url
        ),
        f"{PROVISIONING}/dashboards/tallgrass.yaml": for_grafana(
            "grafana-provider.yaml", "/etc/grafana/tallgrass", str(folder / _DASHBOARDS)
        ),
        **{f"{_DASHBOARDS}/{name}": deployed(f"dashboards/{name}") for name in dashboards},
    }


def _prometheus_config(scraping: Scraping) -> str:
    lines = [_HEAD]
    if scraping.key_file:
        lines += ["    authorization:", f"      credentials_file: {_quoted(scraping.key_file)}"]
    if scraping.ca_file:
        lines += ["    tls_config:", f"      ca_file: {_quoted(scraping.ca_file)}"]
    lines += _targets(scraping.scorers)
    if scraping.gpu_exporters:
        lines += ["  - job_name: gpu", *_targets(scraping.gpu_exporters)]
    return "\n".join(lines) + "\n"


def _targets(addresses: Sequence[Address]) -> list[str]:
    lines = ["    static_configs:"]
    for address in addresses:
        lines.append(f"      - targets: [{_quoted(address.target)}]")
        if address.tls:
            lines.append("        labels: {__scheme__: https}")
    return lines


def _quoted(value: object) -> str:
    """A printable value as a YAML string."""
    return json.dumps(str(value), ensure_ascii=False)
