"""From an edit to the Secrets that depend on it, on a real API server with the chart's rights."""

import json
import os
import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.bare_client import LEASE, BareStack, through_httpx, through_the_operators_connection
from benchmarks.harness import Figure
from tests.servers.kube import Cluster
from tests.servers.operator import API, HOME, Replica, Tenant, cluster_layer, data_of, install
from tests.servers.programs import wait_until
from tests.support import config_map, stack

STACKS = int(os.environ.get("BENCH_STACKS", "1000"))
NAMESPACES, WORKERS = STACKS // 10, 4
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "7"))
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


def bare_round(cluster, fleet, connect, edition, expected_writes):
    """With no operator running, whose watches would slow it."""
    with connect(cluster) as send:
        stacks = BareStack.all_of(cluster, send, fleet)
        before, began = cluster.requests(*WRITING), time.perf_counter()
        for_all(lambda each: each.deliver(edition), stacks)
        seconds = time.perf_counter() - began
    writes = for_each_stack(cluster.requests(*WRITING) - before)
    assert writes == expected_writes, (writes, expected_writes)
    return seconds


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


class Turn(NamedTuple):
    seconds: float
    bare_seconds: float
    lighter_seconds: float
    writes: int
    reads: float
    megabytes: float


def take_turns(cluster, fleet, edition):
    """The operator, then at once the bare client, so that a slow minute falls on both."""
    cluster.apply(fleet_layer(edition))  # it also puts right what the bare client has left
    with Replica(cluster, "--grace=0s") as operator:
        await_all_ready(cluster)
        seconds, writes, reads = operators_round(cluster, operator, edition + 1)
        megabytes = peak_megabytes(operator)
    bare = bare_round(cluster, fleet, through_httpx, 1000 + edition, writes)
    lighter = bare_round(cluster, fleet, through_the_operators_connection, 1001 + edition, writes)
    return Turn(seconds, bare, lighter, writes.total(), reads, megabytes)


def in_words(ratios):
    return f"{statistics.median(ratios):.2f} times ({', '.join(f'{each:.2f}' for each in ratios)})"


def run(folder):
    with Cluster(folder) as cluster:
        fleet = places(cluster, {"fleet": "yes"})
        install(cluster, interval="1h", settle="1s", grace="30s", workers=WORKERS)
        with Replica(cluster, "--settle=0s"):
            yield one_stack(Tenant(cluster))
        cluster.apply(fleet_layer(1))
        for_all(lambda place: place[0].apply(dependent(place[1])), fleet)
        with Replica(cluster):
            await_all_ready(cluster)
        yield idle_writes(cluster)
        turns = [take_turns(cluster, fleet, 2 + 2 * number) for number in range(ROUNDS)]
    middle = Turn(*map(statistics.median, zip(*turns, strict=True)))
    ratios, megabytes = [turn.seconds / turn.bare_seconds for turn in turns], max(turn.megabytes for turn in turns)
    what = f"a ClusterVarLayer's edit to {STACKS:,} stacks in {NAMESPACES} namespaces"
    measured = f"{middle.seconds:.1f} s; beside a bare client, {in_words(ratios)}"
    yield Figure(what, measured, "at most 1.5 times", statistics.median(ratios) <= 1.5)
    ratios = [turn.seconds / turn.lighter_seconds for turn in turns]
    yield Figure("beside a bare client on the operator's own connection", in_words(ratios))
    yield Figure("writes for each stack", str(middle.writes), "under 8", middle.writes < 8)
    yield Figure("reads for each stack", f"{middle.reads:.1f}")
    yield Figure("the operator's peak memory", f"{megabytes:.0f} MB", "under 250 MB", megabytes < 250)
