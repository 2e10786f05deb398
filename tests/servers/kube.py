"""A real Kubernetes control plane on loopback: etcd, the API server and, on request, a few controllers."""

import base64
import json
import secrets
import ssl
import subprocess
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from signal import SIGKILL

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from tests.servers.http import make_certificates, write_key
from tests.servers.programs import Process, free_port, require, wait_until


class ApiError(Exception):
    def __init__(self, response):
        super().__init__(f"{response.request.method} {response.url.path}: {response.status_code} {response.text}")
        self.status = response.status_code


class Cluster:
    def __init__(self, folder):
        self.folder = Path(folder).resolve()
        self._resources, self._controllers = {}, None

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port, self.token = free_port(), secrets.token_hex(16)
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file, *_ = make_certificates(self.folder)
        write_key(self.folder / "sa.key")
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        self.kubeconfig = self._write_kubeconfig("admin", self.token, "default")
        with ExitStack() as self._stack:
            trust = ssl.create_default_context(cafile=self.ca_file)
            headers = {"Authorization": f"Bearer {self.token}"}
            self.http = httpx2.Client(base_url=self.url, headers=headers, verify=trust, timeout=30, trust_env=False)
            self._stack.enter_context(self.http)
            self._start_etcd()
            self._start_apiserver()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def start_controllers(self, *more):
        """Install CRDs first: the garbage collector takes most of a minute to notice a later one."""
        self._controllers = self._controllers or self._start(
            "kube-controller-manager",
            f"--kubeconfig {self.kubeconfig.name} --secure-port 0 --leader-elect=false"
            f" --controllers {','.join(['garbagecollector,job,namespace,serviceaccount,ttl-after-finished', *more])}",
            lambda: self.get("v1", "ServiceAccount", "default", "default"),
        )

    def restart_apiserver(self):
        """Break every connection and watch; the address and the stored objects stay."""
        self._apiserver.stop()
        self._start_apiserver()

    def apply(self, *objects, manager="tests", force=True, namespace="default"):
        """Server-side apply; returns the stored object, or a list for several. `namespace` serves those with none."""
        stored = []
        for each in objects:
            metadata = each["metadata"]
            path = self._path(each["apiVersion"], each["kind"], metadata["name"], metadata.get("namespace", namespace))
            query, headers = {"fieldManager": manager, "force": force}, {"Content-Type": "application/apply-patch+yaml"}
            query["fieldValidation"] = "Strict"
            stored.append(self._call("PATCH", path, params=query, headers=headers, json=each))
            if each["kind"] == "CustomResourceDefinition":
                self._await_definition(each["spec"])
        return stored[0] if len(stored) == 1 else stored

    def get(self, api_version, kind, name, namespace=None):
        return self._call("GET", self._path(api_version, kind, name, namespace or "default"), absent_ok=True)

    def list(self, api_version, kind, namespace=None, selector=None):
        """Objects of one namespace, or of all; `selector` is a label selector as text."""
        path = self._path(api_version, kind, None, namespace)
        return self._call("GET", path, params={"labelSelector": selector or ""})["items"]

    def patch(self, api_version, kind, name, namespace, patch, subresource=None, manager="tests"):
        path = self._path(api_version, kind, name, namespace or "default") + (f"/{subresource}" if subresource else "")
        headers = {"Content-Type": "application/merge-patch+json"}
        return self._call("PATCH", path, params={"fieldManager": manager}, headers=headers, json=patch)

    def delete(self, api_version, kind, name, namespace=None, propagation="Background"):
        path = self._path(api_version, kind, name, namespace or "default")
        return self._call("DELETE", path, absent_ok=True, params={"propagationPolicy": propagation})

    def namespace(self, name=None, labels=None):
        name = name or f"test-{secrets.token_hex(4)}"
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}})
        return name

    def requests(self, *verbs):
        """How many requests with these verbs have succeeded since the API server started, by verb and resource."""
        counts = Counter()
        for family in text_string_to_metric_families(self._metric("apiserver_request_total")):
            for sample in family.samples:
                labels = sample.labels
                if labels["verb"] in verbs and labels["code"].startswith("2"):
                    counts[labels["verb"], f"{labels['resource']}/{labels['subresource']}".strip("/")] += int(
                        sample.value
                    )
        return counts

    def kubectl(self, *words, typed=None):
        command = [
            require("kubectl"),
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.folder / 'cache'}",
            *words,
        ]
        return subprocess.run(command, input=typed, capture_output=True, text=True, timeout=120)

    def _metric(self, name):
        return "".join(line for line in self.http.get("/metrics").text.splitlines(True) if line.startswith(name))

    def token_for(self, namespace, service_account):
        path = self._path("v1", "ServiceAccount", service_account, namespace) + "/token"
        return self._call("POST", path, json={"spec": {"expirationSeconds": 7200}})["status"]["token"]

    def kubeconfig_for(self, namespace, service_account):
        token = self.token_for(namespace, service_account)
        return self._write_kubeconfig(f"{namespace}.{service_account}", token, namespace)

    def _call(self, method, path, absent_ok=False, **options):
        response = self.http.request(method, path, **options)
        if absent_ok and response.status_code == 404:
            return None
        if not response.is_success:
            raise ApiError(response)
        return response.json()

    def _path(self, api_version, kind, name, namespace):
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if (api_version, kind) not in self._resources:
            listed = self._call("GET", root)["resources"]
            self._resources |= {(api_version, each["kind"]): each for each in listed if "/" not in each["name"]}
        resource = self._resources[api_version, kind]
        scope = f"/namespaces/{namespace}" if resource["namespaced"] and namespace else ""
        return f"{root}{scope}/{resource['name']}" + (f"/{name}" if name else "")

    def _await_definition(self, spec):
        # Discovery lists a kind only once it is established, and clients need both.
        kind = spec["names"]["kind"]
        versions = [f"{spec['group']}/{each['name']}" for each in spec["versions"] if each["served"]]
        wait_until(lambda: [self.list(each, kind) for each in versions], kind, tolerate=(ApiError, KeyError))

    def _write_kubeconfig(self, user, token, namespace):
        authority = base64.b64encode(self.ca_file.read_bytes()).decode()
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": {"server": self.url, "certificate-authority-data": authority}}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user, "namespace": namespace}}],
            "current-context": "test",
        }
        path = self.folder / f"{user}.kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(config))
        return path

    def _start(self, program, arguments, ready):
        # Killed outright: a graceful API server waits up to a minute for open watches.
        command, log = [require(program), *arguments.split()], self.folder / f"{program}.log"
        environment = {"ETCD_UNSUPPORTED_ARCH": "arm64"} if program == "etcd" else {}
        process = Process(
            command, log, ready, tolerate=httpx2.TransportError, signal=SIGKILL, cwd=self.folder, env=environment
        )
        return self._stack.enter_context(process)

    def _start_etcd(self):
        self._etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._start(
            "etcd",
            f"--data-dir etcd --listen-client-urls {self._etcd} --advertise-client-urls {self._etcd}"
            f" --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}",
            lambda: httpx2.get(f"{self._etcd}/health", trust_env=False).is_success,
        )

    def _start_apiserver(self):
        self._apiserver = self._start(
            "kube-apiserver",
            f"--etcd-servers {self._etcd} --bind-address 127.0.0.1 --secure-port {self.port}"
            " --advertise-address 127.0.0.1 --endpoint-reconciler-type none"
            " --tls-cert-file tls.crt --tls-private-key-file tls.key"
            " --token-auth-file tokens.csv --authorization-mode RBAC"
            " --service-account-issuer https://127.0.0.1 --service-account-key-file sa.key"
            " --service-account-signing-key-file sa.key --service-cluster-ip-range 10.0.0.0/24"
            " --feature-gates WatchList=false",  # with it, etcd 3.4 fails a watch that has no resourceVersion
            lambda: all(self.http.get(path).is_success for path in ("/readyz", "/api/v1/namespaces/default")),
        )
