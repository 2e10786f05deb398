"""The operator as its chart installs it, and a namespace as a tenant sees it."""

import base64
import json
import os
import subprocess
import tempfile
from pathlib import Path

import httpx2
import yaml

from tests.servers.programs import Process, free_port, require, wait_until
from tests.support import COMMAND, REPOSITORY, layer

API = "varsmith.dev/v1alpha1"
CHART = REPOSITORY / "charts" / "varsmith"
HOME = "varsmith-system"
PATIENCE = 120
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def helm(folder, *words, **values):
    command = [require("helm"), *map(str, words), "--values=-"]
    options = {"input": json.dumps(values), "env": {"HOME": str(folder)}, "timeout": PATIENCE}
    return subprocess.run(command, capture_output=True, text=True, **options)


def install(cluster, home=HOME, **values):
    """With short waits, unless `values` has others."""
    values = {"settle": "0.05s", "grace": "0.2s"} | values
    words = ["upgrade", "--install", "varsmith", CHART, f"--namespace={home}", "--create-namespace"]
    done = helm(cluster.folder, *words, f"--kubeconfig={cluster.kubeconfig}", **values)
    assert done.returncode == 0, done.stderr


class Replica(Process):
    """The Deployment's container as a local process: its arguments and its ServiceAccount, but a port of its own."""

    def __init__(self, cluster, *more, home=HOME, as_pod=False, command=COMMAND, **environment):
        pod = cluster.get("apps/v1", "Deployment", "varsmith", home)["spec"]["template"]["spec"]
        self.container = pod["containers"][0]
        self.address = f"127.0.0.1:{free_port()}"
        self.folder = Path(tempfile.mkdtemp(dir=cluster.folder))
        kubeconfig = cluster.kubeconfig_for(home, pod["serviceAccountName"])
        env = {"PATH": os.environ["PATH"], "HOME": self.folder, "TMPDIR": self.folder, "KUBECONFIG": kubeconfig}
        sandbox = []
        if as_pod:  # bwrap passes no signal on, so such a replica cannot be stopped gracefully
            self.account = self.folder / "account"
            self.account.mkdir()
            token = cluster.token_for(home, pod["serviceAccountName"])
            for name, text in {"token": token, "namespace": home, "ca.crt": cluster.ca_file.read_text()}.items():
                (self.account / name).write_text(text)
            sandbox = [require("bwrap"), "--die-with-parent", "--unshare-user", "--ro-bind", "/", "/", "--dev", "/dev"]
            sandbox += ["--bind", self.folder, self.folder, "--tmpfs", "/run"]
            sandbox += ["--ro-bind", self.account, "/run/secrets/kubernetes.io/serviceaccount"]
            env |= {"KUBECONFIG": "", "KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": cluster.port}
        given = [f"--listen={self.address}", *more]
        replaced = {word.partition("=")[0] for word in given}
        kept = [word for word in self.container["args"] if word.partition("=")[0] not in replaced]
        super().__init__(
            [*sandbox, *command, *kept, *given],
            self.folder / "log",
            lambda: self.probe("startupProbe"),
            tolerate=httpx2.TransportError,
            env={name: str(value) for name, value in (env | environment).items()},
            cwd=self.folder,
        )

    def _get(self, path):
        return httpx2.get(f"http://{self.address}{path}", trust_env=False, verify=False, timeout=30)

    def probe(self, name):
        return self._get(self.container[name]["httpGet"]["path"]).is_success

    @property
    def metrics(self):
        lines = (line.rpartition(" ") for line in self._get("/metrics").text.splitlines() if line[:1] != "#")
        return {name: float(number) for name, _, number in lines}

    @property
    def lines(self):
        return [json.loads(line) for line in self.output.split("\n")[:-1]]

    def says(self, text):
        wait_until(lambda: text in self.output, f'the operator to log "{text}"', PATIENCE)


def cluster_layer(name, **spec):
    return layer(name, **spec) | {"kind": "ClusterVarLayer"}


def shared(document, namespace=HOME):
    metadata = {"namespace": namespace, "labels": {"varsmith.dev/shared": "true"}}
    return document | {"metadata": document["metadata"] | metadata}


def in_namespaces(*names):
    return {"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": list(names)}]}


def data_of(secret):
    return {key: base64.b64decode(text).decode() for key, text in ((secret or {}).get("data") or {}).items()}


class Tenant:
    def __init__(self, cluster, name=None, labels=None):
        self.cluster, self.name = cluster, cluster.namespace(name, labels)

    def apply(self, *objects, **options):
        return self.cluster.apply(*objects, namespace=self.name, **options)

    def secret(self, name="out"):
        return self.cluster.get("v1", "Secret", name, self.name)

    def data(self, name="out"):
        return data_of(self.secret(name))

    def edit(self, name="out", /, **data):
        """As a person would. None removes a key."""
        encoded = {key: text and base64.b64encode(text.encode()).decode() for key, text in data.items()}
        self.cluster.patch("v1", "Secret", name, self.name, {"data": encoded}, manager="kubectl-edit")

    def stack(self, name="app"):
        return self.cluster.get(API, "VarStack", name, self.name)

    def annotate(self, key, value, name="app"):
        self.cluster.patch(API, "VarStack", name, self.name, {"metadata": {"annotations": {key: value}}})

    def delete(self, name="app", kind="VarStack"):
        self.cluster.delete(API if "Var" in kind else "v1", kind, name, self.name)

    def events(self, reason):
        return [each["message"] for each in self.cluster.list("v1", "Event", self.name) if each["reason"] == reason]

    def eventually(self, condition, what="the condition"):
        try:
            return wait_until(condition, what, PATIENCE)
        except TimeoutError as error:
            stacks = self.cluster.list(API, "VarStack", self.name)
            error.add_note(yaml.safe_dump({each["metadata"]["name"]: each.get("status") for each in stacks}))
            raise

    def holds(self, data, name="out"):
        self.eventually(lambda: self.data(name) == data, f"Secret {name} to hold {data}")

    def settles(self, reason="Reconciled", saying="", name="app"):
        """Waits for this verdict on the stack as it now stands; returns the status, with the condition's fields."""

        def verdict():
            body = self.stack(name)
            status = body["status"] | body["status"].get("conditions", [{}])[0]
            current = status.get("observedGeneration") == body["metadata"]["generation"]
            return current and status["reason"] == reason and saying in status["message"] and status

        return self.eventually(verdict, f"{name} to be {reason} {saying}")

    def health(self, name="app"):
        """By kstatus's rules for a custom resource, which Flux follows."""
        body = self.stack(name)
        status = body.get("status", {})
        true = {each["type"] for each in status.get("conditions", []) if each["status"] == "True"}
        generation = body["metadata"]["generation"]
        if status.get("observedGeneration", generation) != generation or "Reconciling" in true:
            return "InProgress"
        return "Failed" if "Stalled" in true else "Current"

    def is_gone(self, name="app"):
        self.eventually(lambda: self.stack(name) is None, f"{name} to go")

    def is_forgotten_by(self, replica):
        """The operator drops a stack's metrics once it has seen the deletion, after any reconciliation under way."""
        self.eventually(lambda: not any(self.name in name for name in replica.metrics), "its metrics to go")
