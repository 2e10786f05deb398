"""The Kubernetes client against a small server that can misbehave, and the work queue."""

import base64
import json
import os
import subprocess
from threading import Event, Semaphore

import pytest
import yaml

from tests.servers.http import Refusal, Server, route
from tests.servers.programs import require
from tests.support import stack
from varsmith.fronts.operator.controller import next_delay
from varsmith.fronts.operator.queue import WorkQueue
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.kubernetes.client import CONFIG_MAP, SECRET, KubernetesClient
from varsmith.providers.kubernetes.kubeconfig import find_login


class ApiServer(Server):
    @route("GET", "/api/v1/namespaces/{}/configmaps/{}")
    def read(self, request, namespace, name):
        return 200, {
            "metadata": {"name": name},
            "data": {"namespace": namespace, "login": request.headers["Authorization"]},
        }

    @route("GET", "/api/v1/namespaces/{}/configmaps")
    def pages(self, request, namespace):
        last = "continue" in request.query
        return 200, {"metadata": {"continue": "" if last else "next"}, "items": [{"metadata": {"name": str(last)}}]}

    @route("POST", "/api/v1/namespaces/{}/secrets")
    def create(self, request, namespace):
        if "data" in request.json:
            raise Refusal(422, f"Invalid value: {request.json['data']}")
        return 201, request.json

    def error_body(self, refusal):
        causes = [{"field": "data[a]", "reason": "FieldValueInvalid", "message": str(refusal)}]
        return {"code": refusal.status, "reason": "Invalid", "message": str(refusal), "details": {"causes": causes}}

    def throttled_headers(self, seconds):
        return {"Retry-After": "0"}


@pytest.fixture
def server(work):
    work.manifests(stack(varsFrom=[{"kind": "ConfigMap", "name": "values"}]))
    with ApiServer(tls=True) as server:
        configure(work, server)
        yield server


def configure(work, server, cluster=None, **user):
    """In two files, as tools that add a cluster leave it."""
    trust = {"certificate-authority-data": base64.b64encode(server.ca_file.read_bytes()).decode()}
    entries = {
        "clusters": [{"name": "c", "cluster": {"server": server.url} | (cluster or trust)}],
        "users": [{"name": "u", "user": user or {"token": "plain"}}],
    }
    contexts = [
        {"name": name, "context": {"cluster": "c", "user": "u", "namespace": name}} for name in ("north", "south")
    ]
    files = [
        work.write("first/config", yaml.safe_dump({"current-context": "north", "contexts": contexts})),
        work / "absent",
        work.write("second/config", yaml.safe_dump({"current-context": "south"} | entries)),
    ]
    work.setenv(KUBECONFIG=os.pathsep.join(map(str, files)))


@pytest.fixture
def kube(server):
    client = KubernetesClient(find_login(DiskFiles(), os.environ, None))
    yield client
    client.close()


def test_files_merge_and_a_path_is_relative_to_the_file_that_holds_it(work, server):
    work.write("second/ca.crt", server.ca_file.read_bytes())
    work.write("second/token", "from-a-file\n")
    configure(work, server, {"certificate-authority": "ca.crt"}, tokenFile="token")
    assert work.values() == {"namespace": "north", "login": "Bearer from-a-file"}
    assert work.values("--context", "south")["namespace"] == "south"
    assert 'Did you mean "south"?' in work.run("resolve", "--context", "soutth", code=1).err


def plugin(work, server, script):
    work.write("second/login", f"#!/bin/sh\n{script}\n").chmod(0o700)
    configure(work, server, exec={"apiVersion": "client.authentication.k8s.io/v1", "command": "./login"})


def test_a_plugin_is_told_what_is_asked_of_it(work, server):
    plugin(work, server, """echo "$KUBERNETES_EXEC_INFO" > asked; echo '{"status": {"token": "fresh"}}'""")
    assert work.values()["login"] == "Bearer fresh"
    assert json.loads((work / "asked").read_text())["apiVersion"] == "client.authentication.k8s.io/v1"
    assert "cannot use an exec plugin" in work.spawn("operator", code=1).err


@pytest.mark.parametrize(
    ("script", "told"), [("echo 'log in again' >&2; exit 3", "log in again"), ("echo s3cret", "gave no token")]
)
def test_a_plugins_failure_is_told(work, server, script, told):
    plugin(work, server, script)
    said = work.run("resolve", code=1).err
    assert told in said
    assert "s3cret" not in said


@pytest.mark.parametrize(
    ("cluster", "user", "told"),
    [
        (None, {"token": "admin", "as": "reader"}, "uses as, which Varsmith does not support"),
        (None, {"token": ["s3cret"]}, "cannot use the kubeconfig"),
        ({"certificate-authority": "absent.crt"}, {}, "Check the kubeconfig's certificates"),
        ({"insecure-skip-tls-verify": False}, {}, "CERTIFICATE_VERIFY_FAILED"),
    ],
)
def test_a_kubeconfig_that_cannot_be_followed_sends_nothing(work, server, cluster, user, told):
    configure(work, server, cluster, **user)
    said = work.run("resolve", code=1).err
    assert told in said
    assert ("s3cret" in said, server.requests) == (False, [])


def test_loopback_passes_by_the_environments_proxy_but_not_the_kubeconfigs(work, server):
    with Server() as proxy:
        work.setenv(HTTPS_PROXY=proxy.url, https_proxy=proxy.url, NO_PROXY=None, no_proxy=None)
        assert work.values()["namespace"] == "north"
        configure(work, server, {"proxy-url": proxy.url, "insecure-skip-tls-verify": True})
        assert "no answer from the cluster" in work.run("resolve", code=1).err
    assert len(server.requests) == 1


def test_a_throttled_write_is_repeated_and_one_with_no_answer_is_not(server, kube):
    server.fault("POST", "secrets", 429, times=3)
    assert kube.create(SECRET, "north", {"metadata": {"name": "a"}})["metadata"] == {"name": "a"}
    server.fault("*", "", "lost", times=2)
    with pytest.raises(ApiError) as caught:
        kube.create(SECRET, "north", {"metadata": {"name": "a"}})
    assert (caught.value.uncertain, len(server.writes)) == (True, 5)
    assert kube.get(CONFIG_MAP, "north", "a")["metadata"] == {"name": "a"}


def test_a_list_has_every_page(kube):
    assert [each["metadata"]["name"] for each in kube.list(CONFIG_MAP, "north")] == ["False", "True"]


def test_a_rejected_secret_is_not_quoted(kube):
    with pytest.raises(ApiError) as caught:
        kube.create(SECRET, "north", {"metadata": {"name": "a"}, "data": {"a": "s3cret"}})
    assert str(caught.value) == "cannot create Secret north/a: Invalid (data[a]: FieldValueInvalid)"


def test_a_namespace_is_a_name_and_missing_crds_are_named(work, server):
    assert "cannot be the name of a namespace" in work.run("check", "-n", "a/../b", code=1).err
    assert "varsmith schema --crds" in work.run("check", "-n", "north", code=1).err


def test_failures_back_off_but_a_lock_is_tried_again_soon():
    failed, locked = Verdict(ReadyReason.UNAVAILABLE, "", failed=True), Verdict(ReadyReason.LOCKED, "", failed=True)
    assert [next_delay(failed, earlier, 3600) for earlier in (0, 1, 2, 10, 5000)] == [0.5, 1, 2, 300, 300]
    assert next_delay(locked, 10, 3600) == 2
    assert 54 <= next_delay(failed, 10, 60) <= 66
    assert 3240 <= next_delay(Verdict(ReadyReason.RECONCILED, ""), 10, 3600) <= 3960


def test_the_queue_merges_repeats_and_runs_a_key_once_at_a_time():
    began, go_on, runs = Semaphore(0), Event(), []

    def work(key):
        runs.append(key)
        began.release()
        go_on.wait(100)

    queue, busy, other = WorkQueue(work, 4), ("a", "busy"), ("a", "other")
    queue.dispatcher.start()
    queue.add(busy)
    assert began.acquire(timeout=100)
    for delay in (0, 0, 3600, 0):
        queue.add(busy, delay)
    queue.add(other)
    assert began.acquire(timeout=100)
    assert runs == [busy, other]
    go_on.set()
    assert began.acquire(timeout=100)
    queue.stop(100)
    assert (runs, queue.depth()) == ([busy, other, busy], 0)


def test_a_cluster_is_verified_as_kubectl_does(work):
    """From 3.13 on, Python's own default would refuse these certificates."""
    work.manifests(stack(varsFrom=[{"kind": "ConfigMap", "name": "values"}]))
    with ApiServer(tls=True, sparse_certificates=True) as server, ApiServer(tls=True) as other:
        for cluster, accepted in [
            ({"certificate-authority": str(server.ca_file)}, True),
            ({"certificate-authority": str(server.ca_file.with_name("tls.crt"))}, True),
            ({"certificate-authority": str(server.ca_file), "tls-server-name": "tfe.test"}, True),
            ({"certificate-authority": str(server.ca_file), "tls-server-name": "other.test"}, False),
            ({"certificate-authority": str(other.ca_file)}, False),
        ]:
            configure(work, server, cluster)
            command = [require("kubectl"), "get", "--raw", "/api/v1/namespaces/north/configmaps/values"]
            assert (subprocess.run(command, capture_output=True).returncode == 0) == accepted, cluster
            work.run("resolve", code=0 if accepted else 1)
