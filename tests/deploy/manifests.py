"""Reading and changing the Kubernetes files, and the commands in them."""

import typer

from tallgrass.cli.main import make_app


def pod_of(workload):
    """As its controller would make it. The server checks a pod more closely than a template."""
    template, replica = workload["spec"]["template"], f"{workload['metadata']['name']}-0"
    names = [c["metadata"]["name"] for c in workload["spec"].get("volumeClaimTemplates", [])]
    claims = [{"name": n, "persistentVolumeClaim": {"claimName": f"{n}-{replica}"}} for n in names]
    spec = template["spec"] | {"volumes": [*template["spec"]["volumes"], *claims]}
    metadata = {"name": "pod", "namespace": "tallgrass", **template.get("metadata", {})}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def within(value, name):
    """The value of every field of that name, at any depth."""
    if isinstance(value, dict):
        yield from [value[name]] if name in value else []
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from within(part, name)


def turn_on_tls(k8s):
    """In a copy of k8s/, as docs/deploy.md says."""
    for file in k8s.glob("*/*/kustomization.yaml"):
        file.write_text(file.read_text().replace("# components:", "components:"))


def turn_on_stops(k8s):
    """After `turn_on_tls`."""
    for file in k8s.glob("overlays/*/kustomization.yaml"):
        file.write_text(file.read_text().replace("[../../tls]", "[../../tls, ../../stop]"))


def parsed(arguments):
    """The parameters that `tallgrass` reads from these arguments."""
    name, *rest = arguments
    return typer.main.get_command(make_app()).commands[name].make_context(name, rest).params
