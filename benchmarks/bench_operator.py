"""From an edit to the Secrets that depend on it, on a real API server with the chart's rights."""

import json
import os
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.bare_client import LEASE, BareStack, connect
from benchmarks.harness import Figure
from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, Tenant, cluster_layer, data_of, install
from tests.servers.programs import wait_until
from tests.support import config_map, stack

STACKS = int(os.environ.get("BENCH_STACKS", "1000"))
NAMESPACES, WORKERS = STACKS // 10, 4
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "2"))
PATIENCE = 1800
WRITING = ("POST", "PUT", "PATCH", "APPLY", "DELETE")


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
        return list(pool.map(work, stacks))


def for_each_stack(counts):
    """Rounding drops what goes by the second and not by the stack: the leader's renewals and the layer's counts."""
    return +Counter({request: round(count / STACKS) for request, count in counts.items()})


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


def await_all_ready(cluster):
    def all_ready():
        time.sleep(0.5)  # asking more often would take time from the operator
        layer = cluster.get(API, "ClusterVarLayer", "fleet")
        expected = {"observedGeneration": layer["metadata"]["generation"], "stacks": STACKS, "ready": STACKS}
        return layer.get("status") == expected

    wait_until(all_ready, "every status", PATIENCE)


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
    writes, reads = cluster.requests(*WRITING), cluster.requests("GET", "LIST")
    seconds = deliver_to_all(cluster, operator, edition)
    await_all_ready(cluster)
    reads = cluster.requests("GET", "LIST") - reads
    return seconds, for_each_stack(cluster.requests(*WRITING) - writes), reads.total() / STACKS


def bare_round(cluster, stacks, edition):
    """With no operator running, whose watches would slow it."""
    writes, began = cluster.requests(*WRITING), time.perf_counter()
    for_all(lambda each: each.deliver(edition), stacks)
    return time.perf_counter() - began, for_each_stack(cluster.requests(*WRITING) - writes)


def idle_writes(cluster):
    """The API server counts a stack's lock with the leader's renewals, so the locks are compared instead."""

    def locks():
        leases = (each["metadata"] for each in cluster.list(*LEASE))
        return {each["resourceVersion"] for each in leases if each["namespace"] not in (HOME, "kube-system")}

    with Replica(cluster, "--interval=1s", "--settle=0s") as operator:
        operator.says("leading")
        before, locks_before = cluster.requests(*WRITING), locks()
        while operator.metrics["varsmith_reconcile_seconds_count"] < 2 * STACKS:
            time.sleep(0.5)
        made = cluster.requests(*WRITING) - before
    del made["PUT", "leases"]
    count = made.total() + len(locks() - locks_before)
    return Figure(f"writes in a restart and an idle resync of {STACKS:,} stacks", str(count), "0", count == 0)


def run(folder):
    with Cluster(folder) as cluster:
        fleet = places(cluster, {"fleet": "yes"})
        install(cluster, interval="1h", settle="1s", grace="30s", workers=WORKERS)
        with Replica(cluster, "--settle=0s"):
            yield one_stack(Tenant(cluster))
        cluster.apply(fleet_layer(1))
        for_all(lambda place: place[0].apply(dependent(place[1])), fleet)
        with Replica(cluster) as operator:
            await_all_ready(cluster)
            rounds = [operators_round(cluster, operator, edition) for edition in range(2, 2 + ROUNDS)]
            megabytes = peak_megabytes(operator)
            yield Figure("the operator's peak memory", f"{megabytes:.0f} MB", "under 250 MB", megabytes < 250)
        yield idle_writes(cluster)
        with connect(cluster) as http:
            stacks = BareStack.all_of(cluster, http, fleet)
            bare_rounds = [bare_round(cluster, stacks, edition) for edition in range(100, 100 + ROUNDS)]
        made = rounds[0][1]
        assert all(each[1] == made for each in (*rounds, *bare_rounds)), (rounds, bare_rounds)
        ours, theirs = (statistics.median(seconds for seconds, *_ in each) for each in (rounds, bare_rounds))
        what = f"a ClusterVarLayer's edit to {STACKS:,} stacks in {NAMESPACES} namespaces"
        measured = f"{ours:.1f} s, {ours / theirs:.2f} times a bare client's {theirs:.1f} s for the same writes"
        yield Figure(what, measured, "at most 1.5 times", ours <= 1.5 * theirs)
        yield Figure("writes for each stack", str(made.total()), "under 8", made.total() < 8)
        yield Figure("reads for each stack", f"{statistics.median(reads for *_, reads in rounds):.1f}")
