"""From an edit to the Secrets that depend on it, on a real API server with the chart's rights."""

import base64
import json
import os
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure
from tests.servers.kube import Cluster
from tests.servers.operator import API, Replica, Tenant, cluster_layer, data_of, install
from tests.servers.programs import wait_until
from tests.support import config_map, stack
from varsmith.providers.kubernetes.store import object_name

STACKS, NAMESPACES, WORKERS = 1000, 100, 4
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
PATIENCE = 1800


def dependent(name, **spec):
    return stack(name, targets=[{"secret": {"name": name}}], vars={f"v{n}": name for n in range(10)}, **spec)


def fleet_layer(edition):
    return cluster_layer("fleet", namespaceSelector={"matchLabels": {"fleet": "yes"}}, vars={"edition": str(edition)})


def places(cluster, labels=None):
    """Each stack's namespace and name."""
    tenants = [Tenant(cluster, labels=labels) for _ in range(NAMESPACES)]
    return [(tenant, f"s{number}") for tenant in tenants for number in range(STACKS // NAMESPACES)]


def for_all(work, stacks):
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(lambda each: work(*each), stacks))


def writes(cluster):
    counts = cluster.requests("POST", "PUT", "PATCH", "APPLY", "DELETE")
    # The leader's renewals, the edit itself, and the layer's counts, which go by the second and not by the stack.
    for others in (("PUT", "leases"), ("APPLY", "clustervarlayers"), ("PATCH", "clustervarlayers/status")):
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


def deliver_to_all(cluster, operator, edition):
    """The operator logs a delivery before its last two writes, and following its log costs it nothing."""
    with operator.log.open() as log:
        log.seek(0, os.SEEK_END)
        began, left = time.perf_counter(), STACKS
        cluster.apply(fleet_layer(edition))
        while left > 0:
            time.sleep(0.05)
            left -= log.read().count('"Delivered"')
            assert time.perf_counter() - began < PATIENCE
    return time.perf_counter() - began


def prepare_imitation(model, tenant, name):
    tenant.apply(
        {"apiVersion": "v1", "kind": "Secret", "type": model["head"]["type"], "metadata": {"name": f"{name}-head"}}
    )


def imitate(model, edition, tenant, name):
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
    tenant.apply(secret(name, model["target"]))
    send("PUT", f"{core}/secrets/{name}-head", secret(f"{name}-head", model["head"]))
    send("DELETE", f"{leases}/{name}")
    event = {"metadata": {"generateName": name}, "involvedObject": {"name": name, "namespace": tenant.name}}
    send("POST", f"{core}/events", event | {"reason": "Delivered", "message": f"v{edition} to secret {name}"})
    cluster.patch(
        API, "VarStack", name, tenant.name, {"status": model["status"] | {"version": f"v{edition}"}}, "status"
    )


def model_of(tenant, name):
    base = object_name(f"{tenant.name}/{name}")
    secrets = {"head": base, "version": f"{base}-v1", "target": name}
    return {part: tenant.secret(each) for part, each in secrets.items()} | {"status": tenant.stack(name)["status"]}


def all_ready(cluster):
    layer = cluster.get(API, "ClusterVarLayer", "fleet")
    expected = {"observedGeneration": layer["metadata"]["generation"], "stacks": STACKS, "ready": STACKS}
    return layer.get("status") == expected


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024


def one_stack(tenant):
    tenant.apply(
        config_map("single", edition="0"), dependent("one", varsFrom=[{"kind": "ConfigMap", "name": "single"}])
    )
    times = []
    for edition in range(1, 22):
        tenant.settles(saying=f"v{edition} ", name="one")
        times.append(latency(tenant, str(edition)))
    tenant.delete("one")
    seconds = statistics.median(times)
    measured = f"{seconds * 1000:.0f} ms (slowest of {len(times)}: {max(times) * 1000:.0f} ms)"
    return Figure("a ConfigMap's edit to one stack's Secret, with --settle 0", measured, "under 250 ms", seconds < 0.25)


def operators_round(cluster, operator, edition):
    start = writes(cluster)
    seconds = deliver_to_all(cluster, operator, edition)
    wait_until(lambda: all_ready(cluster), "every status", PATIENCE)
    return seconds, writes(cluster) - start


def bare_round(cluster, model, fleet, edition):
    """With no operator running, whose watches would slow it."""
    start, began = writes(cluster), time.perf_counter()
    for_all(partial(imitate, model, edition), fleet)
    return time.perf_counter() - began, writes(cluster) - start


def run(folder):
    with Cluster(folder) as cluster:
        fleet = places(cluster, {"fleet": "yes"})
        install(cluster, interval="1h", settle="1s", grace="30s", workers=WORKERS)
        with Replica(cluster, "--settle=0s"):
            yield one_stack(Tenant(cluster))
        cluster.apply(fleet_layer(1))
        for_all(lambda tenant, name: tenant.apply(dependent(name)), fleet)
        with Replica(cluster) as operator:
            wait_until(lambda: all_ready(cluster), "every status", PATIENCE)
            rounds = [operators_round(cluster, operator, edition) for edition in range(2, 2 + ROUNDS)]
            megabytes = peak_megabytes(operator)
            yield Figure("the operator's peak memory", f"{megabytes:.0f} MB", "under 250 MB", megabytes < 250)
        with Replica(cluster, "--interval=1s") as operator:
            operator.says("leading")
            before = cluster.requests("POST", "PUT", "PATCH", "APPLY", "DELETE")
            while operator.metrics["varsmith_reconcile_seconds_count"] < 2 * STACKS:
                time.sleep(0.5)
            made = cluster.requests("POST", "PUT", "PATCH", "APPLY", "DELETE") - before
            del made["PUT", "leases"]
            count = made.total()
            yield Figure(f"writes in a restart and an idle resync of {STACKS:,} stacks", str(count), "0", count == 0)
        model = model_of(*fleet[0])
        for_all(partial(prepare_imitation, model), fleet)
        bare_rounds = [bare_round(cluster, model, fleet, edition) for edition in range(100, 100 + ROUNDS)]
        made = rounds[0][1]
        assert all(each == made for _, each in (*rounds, *bare_rounds)), (rounds, bare_rounds)
        ours, theirs = (statistics.median(seconds for seconds, _ in each) for each in (rounds, bare_rounds))
        what = f"a ClusterVarLayer's edit to {STACKS:,} stacks in {NAMESPACES} namespaces"
        measured = f"{ours:.1f} s, {ours / theirs:.2f} times a bare client's for the same {made.total():,} writes"
        yield Figure(what, measured, "at most 1.5 times", ours <= 1.5 * theirs)
        yield Figure("writes for each stack", f"{made.total() / STACKS:g}", "under 8", made.total() < 8 * STACKS)
