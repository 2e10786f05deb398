"""From a ConfigMap's edit to the Secrets that depend on it, on a real API server with the chart's rights."""

import base64
import json
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import Figure
from tests.servers.kube import Cluster
from tests.servers.operator import API, Replica, Tenant, data_of, install
from tests.servers.programs import wait_until
from tests.support import config_map, stack
from varsmith.providers.kubernetes.store import object_name

STACKS, WORKERS, ROUNDS = 1000, 4, 3
SETTLE = 1.0  # seconds: the default
NAMES = [f"s{number}" for number in range(STACKS)]
PATIENCE = 1800


def dependent(name, source):
    values = {"varsFrom": [{"kind": "ConfigMap", "name": source}], "vars": {f"v{n}": name for n in range(10)}}
    return stack(name, targets=[{"secret": {"name": name}}], **values)


def for_all(work):
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, NAMES))


def writes(cluster):
    counts = cluster.requests("POST", "PUT", "PATCH", "APPLY", "DELETE")
    for others in (("PUT", "leases"), ("APPLY", "configmaps")):  # the leader's renewals, and the edit itself
        del counts[others]
    return counts


def latency(tenant, edition):
    version = tenant.secret("one")["metadata"]["resourceVersion"]
    query = {"watch": "true", "fieldSelector": "metadata.name=one", "resourceVersion": version}
    with tenant.cluster.http.stream("GET", f"/api/v1/namespaces/{tenant.name}/secrets", params=query) as changes:
        began = time.perf_counter()
        tenant.apply(config_map("single", edition=edition))
        assert data_of(json.loads(next(changes.iter_lines()))["object"])["edition"] == edition
        return time.perf_counter() - began


def deliver_to_all(tenant, operator, edition):
    """The operator logs a delivery before its last two writes, and following its log costs it nothing."""
    with operator.log.open() as log:
        log.seek(0, os.SEEK_END)
        began, left = time.perf_counter(), STACKS
        tenant.apply(config_map("shared", edition=str(edition)))
        while left > 0:
            time.sleep(0.05)
            left -= log.read().count('"Delivered"')
            assert time.perf_counter() - began < PATIENCE
    return time.perf_counter() - began


def imitate(tenant, model, name, edition):
    """The operator's writes for one stack, with bodies of the same size, and none of its reads or work."""
    cluster, core = tenant.cluster, f"/api/v1/namespaces/{tenant.name}"
    leases = f"/apis/coordination.k8s.io/v1/namespaces/{tenant.name}/leases"

    def send(method, path, body=None):
        cluster.http.request(method, path, json=body).raise_for_status()

    def secret(name, like):
        data = like["data"] | {"edition": base64.b64encode(os.urandom(3)).decode()}
        metadata = {field: like["metadata"].get(field) for field in ("labels", "annotations")} | {"name": name}
        return {"apiVersion": "v1", "kind": "Secret", "type": like["type"], "metadata": metadata, "data": data}

    send("POST", leases, {"metadata": {"name": name}, "spec": {"holderIdentity": "bare", "leaseDurationSeconds": 15}})
    tenant.apply(secret(f"{name}-v{edition}", model["version"]))
    send("PUT", f"{core}/secrets/{name}-head", secret(f"{name}-head", model["head"]))
    tenant.apply(secret(name, model["target"]))
    send("PUT", f"{core}/secrets/{name}-head", secret(f"{name}-head", model["head"]))
    send("DELETE", f"{leases}/{name}")
    event = {"metadata": {"generateName": name}, "involvedObject": {"name": name, "namespace": tenant.name}}
    send("POST", f"{core}/events", event | {"reason": "Delivered", "message": f"v{edition} to secret {name}"})
    cluster.patch(
        API, "VarStack", name, tenant.name, {"status": model["status"] | {"version": f"v{edition}"}}, "status"
    )


def model_of(tenant):
    base = object_name(f"{tenant.name}/{NAMES[0]}")
    secrets = {"head": base, "version": f"{base}-v1", "target": NAMES[0]}
    return {part: tenant.secret(name) for part, name in secrets.items()} | {"status": tenant.stack(NAMES[0])["status"]}


def all_hold(tenant, edition):
    return all(
        each.get("status", {}).get("version") == f"v{edition}"
        for each in tenant.cluster.list(API, "VarStack", tenant.name)
    )


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def one_stack(tenant):
    tenant.apply(config_map("single", edition="0"), dependent("one", "single"))
    times = []
    for edition in range(1, 22):
        tenant.settles(saying=f"v{edition} ", name="one")
        times.append(latency(tenant, str(edition)) - SETTLE)
    tenant.delete("one")
    seconds = statistics.median(times)
    measured = f"{seconds * 1000:.0f} ms (slowest of {len(times)}: {max(times) * 1000:.0f} ms)"
    return Figure(
        "a ConfigMap's edit to one stack's Secret, beyond the 1 s of settling", measured, "under 250 ms", seconds < 0.25
    )


def round_of(tenant, bare, operator, edition):
    """The operator's time, then the bare client's. The API server's own counts show that the writes are the same."""
    cluster, start = tenant.cluster, writes(tenant.cluster)
    ours = deliver_to_all(tenant, operator, edition)
    wait_until(lambda: all_hold(tenant, edition), "every status", PATIENCE)
    model, middle, began = model_of(tenant), writes(cluster), time.perf_counter()
    for_all(lambda name: imitate(bare, model, name, edition))
    theirs = time.perf_counter() - began
    assert middle - start == writes(cluster) - middle, (middle - start, writes(cluster) - middle)
    return ours, theirs, (middle - start).total()


def run(folder):
    with Cluster(folder) as cluster:
        tenant, bare = Tenant(cluster), Tenant(cluster)
        install(cluster, namespaces=[tenant.name], interval="1h", settle=f"{SETTLE}s", grace="30s", workers=WORKERS)
        with Replica(cluster) as operator:
            yield one_stack(tenant)
            tenant.apply(config_map("shared", edition="1"))
            for_all(lambda name: tenant.apply(dependent(name, "shared")))
            for_all(lambda name: tenant.settles(name=name))
            head = {"apiVersion": "v1", "kind": "Secret", "type": model_of(tenant)["head"]["type"]}
            for_all(lambda name: bare.apply(dependent(name, "shared"), head | {"metadata": {"name": f"{name}-head"}}))
            rounds = [round_of(tenant, bare, operator, edition) for edition in range(2, 2 + ROUNDS)]
            ours, theirs, count = map(statistics.median, zip(*rounds, strict=True))
            measured = f"{ours:.1f} s, {ours / theirs:.2f} times a bare client's for the same {count:,.0f} writes"
            yield Figure(f"the same, {STACKS:,} dependent stacks", measured, "at most 2 times", ours <= 2 * theirs)
            megabytes = peak_megabytes(operator)
            yield Figure("the operator's peak memory", f"{megabytes:.0f} MB", "under 250 MB", megabytes < 250)
        with Replica(cluster, "--interval=1s") as operator:
            operator.says("leading")
            before = writes(cluster)
            while operator.metrics["varsmith_reconcile_seconds_count"] < 2 * STACKS:
                time.sleep(0.5)
            count = (writes(cluster) - before).total()
            yield Figure(f"writes in a restart and an idle resync of {STACKS:,} stacks", str(count), "0", count == 0)
