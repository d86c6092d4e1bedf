"""The manifests, against a real API server. It runs no pods."""

import base64
import gzip
import json
import os
import shutil
import ssl
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest
import trustme
import yaml

from tallgrass_server.models.catalogue import find_card
from tests.deploy.manifests import parsed, pod_of, turn_on_stops, turn_on_tls, within
from tests.support.ledgers import life
from tests.support.processes import ENVIRONMENT, ROOT, free_port, tallgrass, wait_until
from tests.support.programs import answers, built, configured, program, started

K8S = ROOT / "k8s"
# Every kustomization that a user applies.
FOLDERS = sorted(
    str(file.parent.relative_to(K8S))
    for file in K8S.glob("*/*/kustomization.yaml")
    if file.parent.name != "base"
)


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("kubernetes"), trustme.CA()
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(certificate := folder / "cert.pem")
    issued.private_key_pem.write_to_path(key := folder / "key.pem")
    (tokens := folder / "tokens.csv").write_text(
        "token,admin,1,system:masters\nreader,system:serviceaccount:tallgrass:prometheus,2\n"
    )
    store, peer, port = f"http://127.0.0.1:{free_port()}", free_port(), free_port()
    etcd = [program("etcd"), f"--data-dir={folder / 'etcd'}", "--unsafe-no-fsync"]
    etcd += [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
    etcd += [f"--listen-peer-urls=http://127.0.0.1:{peer}"]
    flags = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "secure-port": port,
        "endpoint-reconciler-type": "none",
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": tokens,
        "authorization-mode": "RBAC",
        "service-account-issuer": "https://127.0.0.1",
        "service-account-key-file": key,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.0.0.0/24",
        # No controller is there to make the default account.
        "disable-admission-plugins": "ServiceAccount",
    }
    apiserver = [program("kube-apiserver"), *(f"--{flag}={v}" for flag, v in flags.items())]
    authority.configure_trust(trust := ssl.create_default_context())
    options = {"headers": {"authorization": "Bearer token"}, "trust_env": False, "timeout": 60}
    with ExitStack() as stack:
        for command in (etcd, apiserver):
            stack.enter_context(started(command, folder / "log"))
        web = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=trust, **options)
        web.authority = authority
        wait_until(lambda: answers(web, "/readyz"))
        [namespace] = [item for item in built("overlays/cpu") if item["kind"] == "Namespace"]
        web.post("/api/v1/namespaces", json=namespace).raise_for_status()
        yield stack.enter_context(closing(web))


def complaint(api, item, *, for_real=False):
    """What the server has against it: an error, or a warning."""
    group = "/api/v1" if item["apiVersion"] == "v1" else f"/apis/{item['apiVersion']}"
    kind = next(r for r in api.get(group).json()["resources"] if r["kind"] == item["kind"])
    place = f"/namespaces/{item['metadata']['namespace']}" if kind["namespaced"] else ""
    response = api.patch(
        f"{group}{place}/{kind['name']}/{item['metadata']['name']}",
        params={"fieldValidation": "Strict", "fieldManager": "tests"}
        | ({} if for_real else {"dryRun": "All"}),
        headers={"content-type": "application/apply-patch+yaml"},
        content=json.dumps(item),
    )
    return response.headers.get("warning") if response.is_success else response.json()["message"]


def pods(items):
    return [pod_of(item) for item in items if "template" in item.get("spec", {})]


@pytest.fixture(scope="module")
def with_tls(tmp_path_factory):
    turn_on_tls(copy := shutil.copytree(K8S, tmp_path_factory.mktemp("tls") / "k8s"))
    return copy


@pytest.fixture(scope="module")
def with_stops(with_tls, tmp_path_factory):
    turn_on_stops(copy := shutil.copytree(with_tls, tmp_path_factory.mktemp("stop") / "k8s"))
    return copy


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_api_server_accepts_every_object_and_every_pod(api, with_tls, with_stops, folder):
    items = built(folder)
    for k8s in (with_tls, with_stops) if folder.startswith("overlays") else (with_tls,):
        items += [item for item in built(k8s / folder) if item not in items]
    assert [said for item in items + pods(items) if (said := complaint(api, item))] == []


@pytest.mark.parametrize(
    ("change", "phrase"),
    [
        ({"restartPolicyy": "Never"}, "restartPolicyy"),
        ({"securityContext": {"runAsUser": 0}}, "PodSecurity"),
        ({"volumes": []}, "Not found"),
    ],
)
def test_it_would_refuse_a_wrong_one(api, change, phrase):
    [pod] = pods(built("batch/gold"))
    assert phrase in complaint(api, pod | {"spec": pod["spec"] | change})


def test_prometheus_may_list_the_pods_and_finds_each_scorers_metrics(api, with_tls, tmp_path):
    items, address = built(with_tls / "overlays/cpu"), f"127.0.0.1:{free_port()}"
    for item in items:
        if item["kind"].startswith("ClusterRole"):
            assert complaint(api, item, for_real=True) is None
    for pod in pods(items):
        name = pod["metadata"]["name"] = pod["metadata"]["labels"]["app.kubernetes.io/name"] + "-0"
        assert complaint(api, pod, for_real=True) is None
        api.patch(
            f"/api/v1/namespaces/tallgrass/pods/{name}/status",
            headers={"content-type": "application/merge-patch+json"},
            json={"status": {"podIP": "192.0.2.1"}},
        ).raise_for_status()
    config = yaml.safe_load((K8S / "monitoring/prometheus-config.yaml").read_text())
    outside = {"api_server": str(api.base_url), "authorization": {"credentials": "reader"}}
    outside |= {"tls_config": {"insecure_skip_verify": True}, "namespaces": {}}
    for job in config["scrape_configs"]:
        job["kubernetes_sd_configs"][0] |= outside
        # No pod is there to scrape.
        job["relabel_configs"].append({"target_label": "__address__", "replacement": address})
    with configured("prometheus-kubernetes", config, tmp_path, address) as web:
        [target] = wait_until(lambda: web.get("/api/v1/targets").json()["data"]["activeTargets"])
    assert target["discoveredLabels"]["__address__"] == "192.0.2.1:7072"
    assert target["scrapeUrl"].startswith("https:")
    names = {"instance": "scorer-0", "pod": "scorer-0", "namespace": "tallgrass"}
    assert target["labels"] == {"job": "tallgrass", **names}


def test_a_scorer_at_its_cap_scales_itself_to_zero_and_may_do_no_more(api, with_stops, tmp_path):
    items = {(i["kind"], i["metadata"]["name"]): i for i in built(with_stops / "overlays/cpu")}
    for (kind, _), item in items.items():
        if kind in ("ServiceAccount", "Role", "RoleBinding", "StatefulSet"):
            assert complaint(api, item, for_real=True) is None
    spec = items["StatefulSet", "scorer"]["spec"]["template"]["spec"]
    [gateway], sets = spec["containers"], "/apis/apps/v1/namespaces/tallgrass/statefulsets"

    # What the kubelet would mount and set.
    account = f"/api/v1/namespaces/tallgrass/serviceaccounts/{spec['serviceAccountName']}"
    token = api.post(f"{account}/token", json={"spec": {}}).json()["status"]["token"]
    files = {"token": token, "namespace": "tallgrass"}
    files["ca.crt"] = api.authority.cert_pem.bytes().decode()
    [script] = (v["configMap"]["name"] for v in spec["volumes"] if v["name"] == "on-stop")
    variables = {v["name"]: v["value"] for v in gateway["env"]}
    for mount in gateway["volumeMounts"]:
        if mount["name"] in ("account", "on-stop"):
            command = variables["TALLGRASS_ON_STOP"]
            variables["TALLGRASS_ON_STOP"] = command.replace(mount["mountPath"], str(tmp_path))
    for name, text in (files | items["ConfigMap", script]["data"]).items():
        (tmp_path / name).write_text(text)
    for source in within(gateway["envFrom"], "name"):
        variables |= items["ConfigMap", source]["data"]
    variables["KUBERNETES_SERVICE_HOST"] = api.base_url.host
    variables["KUBERNETES_SERVICE_PORT"] = str(api.base_url.port)

    def may_patch(path):
        headers = {"authorization": f"Bearer {token}"}
        headers["content-type"] = "application/merge-patch+json"
        return api.patch(f"{sets}/{path}", json={}, headers=headers).status_code != 403

    wait_until(lambda: may_patch("scorer/scale"))
    assert not may_patch("scorer")
    assert not may_patch("prometheus/scale")
    assert api.get(f"{sets}/scorer").json()["spec"]["replicas"] == 1
    with life(tmp_path / "ledger.sqlite", 0, 3600, float(variables["TALLGRASS_MAX_SPEND"])):
        pass
    flags = ["--model=sprout", "--grpc-port=0", "--metrics-port=0", f"--data-dir={tmp_path}"]
    stopped = tallgrass("serve", *flags, env=ENVIRONMENT | variables, timeout=120)
    assert (stopped.returncode, "Scaled to zero" in stopped.stderr) == (0, True), stopped.stderr
    # Nor does applying the files again start it.
    assert complaint(api, items["StatefulSet", "scorer"], for_real=True) is None
    assert api.get(f"{sets}/scorer").json()["spec"]["replicas"] == 0
    api.delete(f"{sets}/scorer").raise_for_status()
    assert items["HorizontalPodAutoscaler", "scorer"]["spec"]["maxReplicas"] == 1
    assert not spec["automountServiceAccountToken"]


def test_a_cartridge_fits_in_a_secret_only_when_compressed(api):
    rom = os.environ.get("TALLGRASS_ROM") or pytest.skip("set TALLGRASS_ROM to a Gold cartridge")

    def secret(content):
        data = {"gold.gbc.gz": base64.b64encode(content).decode()}
        metadata = {"name": "cartridge", "namespace": "tallgrass"}
        return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}

    assert complaint(api, secret(gzip.compress(Path(rom).read_bytes()))) is None
    assert "1048576" in complaint(api, secret(Path(rom).read_bytes()))


@pytest.mark.parametrize("overlay", ["cpu", "rtx-pro-6000"])
def test_every_selector_picks_a_pod_and_every_secret_is_in_the_docs(with_tls, overlay):
    items = built(with_tls / "overlays" / overlay) + built(with_tls / "batch/gold")
    labels = [pod["metadata"]["labels"].items() for pod in pods(items)]
    wanted = [selector["matchLabels"] for selector in within(items, "podSelector") if selector]
    wanted += [item["spec"]["selector"] for item in items if item["kind"] == "Service"]
    unmet = [one for one in wanted if not any(one.items() <= pod for pod in labels)]
    assert unmet == [{"app.kubernetes.io/name": "prometheus-adapter"}]
    secrets = {*within(items, "secretName"), *(r["name"] for r in within(items, "secretKeyRef"))}
    page = (ROOT / "docs/deploy.md").read_text(encoding="utf-8")
    assert [name for name in secrets if f"create secret generic {name} " not in page] == []


def test_tls_is_on_at_both_ends_or_the_network_is_declared_trusted(with_tls):
    for k8s, tls in ((K8S, False), (with_tls, True)):
        items = built(k8s / "overlays/rtx-pro-6000") + built(k8s / "batch/gold")
        named = {c["name"]: c for pod in pods(items) for c in pod["spec"]["containers"]}
        gateway, game = (
            {v["name"]: v.get("value") for v in named[name].get("env", [])}
            for name in ("gateway", "game")
        )
        trusted = [variables.get("TALLGRASS_TRUSTED_NETWORK") for variables in (gateway, game)]
        assert trusted == [None if tls else "1"] * 2
        assert game["TALLGRASS_SCORER"].startswith("grpcs:") == tls
        assert bool(parsed(["serve", *named["gateway"]["args"]])["tls_cert"]) == tls
        schemes = [get.get("scheme") for get in within(named["gateway"], "httpGet")]
        assert schemes == ["HTTPS" if tls else None] * 2


def test_the_gpu_overlay_serves_the_models_that_it_pulls_each_at_a_revision():
    items = built("overlays/rtx-pro-6000")
    [spec] = [pod["spec"] for pod in pods(items) if "initContainers" in pod["spec"]]
    pull, [gateway] = spec["initContainers"][0], spec["containers"]
    [source] = within(pull, "configMapRef")
    [revisions] = [i["data"] for i in items if i["metadata"]["name"] == source["name"]]
    cascade = parsed(["serve", *gateway["args"]])["cascade"]
    assert [find_card(name).paired_gpu_memory for name in cascade] == [0.40, 0.46]
    pinned = [f"{name}@$({variable})" for name, variable in zip(cascade, revisions, strict=True)]
    assert list(parsed(["pull", *pull["args"]])["models"]) == pinned
    # An empty one would stand for main.
    assert all(revisions.values())
