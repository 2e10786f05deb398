"""The operator's writes for a stack, to the same objects and with its rights, but none of its reads or work."""

import base64
import json
import ssl
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import httpx2

from tests.servers.operator import API, HOME
from varsmith.model.files.disk import DiskFiles
from varsmith.providers.kubernetes.direct import DirectConnection
from varsmith.providers.kubernetes.kubeconfig import find_login
from varsmith.providers.kubernetes.secret_claims import manager_of
from varsmith.providers.kubernetes.store import object_name

LEASE = ("coordination.k8s.io/v1", "Lease")
APPLY, MERGE = "application/apply-patch+yaml", "application/merge-patch+json"


@contextmanager
def through_httpx(cluster):
    """The goal's yardstick."""

    def send(method, path, body, media_type, manager):
        options = {"params": {"fieldManager": manager}, "headers": {"Content-Type": media_type}}
        return http.request(method, path, json=body, **options).raise_for_status().content

    headers = {"Authorization": f"Bearer {cluster.token_for(HOME, 'varsmith')}"}
    trust = ssl.create_default_context(cafile=cluster.ca_file)
    with httpx2.Client(base_url=cluster.url, headers=headers, verify=trust, timeout=30, trust_env=False) as http:
        yield send


@contextmanager
def through_the_operators_connection(cluster):
    """That is lighter than httpx2, so this shows what the operator's reads and work alone add."""

    def send(method, path, body, media_type, manager):
        options = {"content": json.dumps(body).encode(), "headers": {"Content-Type": media_type}}
        reply = connection.exchange(method, f"{path}?{urlencode({'fieldManager': manager})}", **options)
        assert reply.succeeded, reply
        return reply.content

    login = find_login(DiskFiles(), {"KUBECONFIG": str(cluster.kubeconfig_for(HOME, "varsmith"))}, None)
    with closing(DirectConnection(login, "the cluster")) as connection:
        yield send


class BareStack:
    """It starts from the objects that the operator has left."""

    def __init__(self, send, namespace, name, found):
        self._sender, self._namespace, self._name = send, namespace, name
        self._base = object_name(f"{namespace}/{name}")
        self._lease, self._stack = found["Lease", namespace, self._base], found["VarStack", namespace, name]
        names = (self._base, f"{self._base}-v1", name)
        self._head, self._version, self._target = (found["Secret", namespace, each] for each in names)

    @classmethod
    def all_of(cls, cluster, send, fleet):
        found = {
            (kind, each["metadata"]["namespace"], each["metadata"]["name"]): each
            for version, kind in (LEASE, ("v1", "Secret"), (API, "VarStack"))
            for each in cluster.list(version, kind)
        }
        return [cls(send, tenant.name, name, found) for tenant, name in fleet]

    def deliver(self, edition):
        namespace, name, core = self._namespace, self._name, f"/api/v1/namespaces/{self._namespace}"
        self._lock({"holderIdentity": "bare", "leaseDurationSeconds": 15, "renewTime": "2030-01-01T00:00:00.000000Z"})
        version = _edited(self._version, f"{self._base}-v{edition}", edition)
        self._send("PATCH", f"{core}/secrets/{self._base}-v{edition}", version, APPLY)
        target = _edited(self._target, name, edition)
        self._send("PATCH", f"{core}/secrets/{name}", target, APPLY, manager_of(f"{namespace}/{name}"))
        self._send("PUT", f"{core}/secrets/{self._base}", _edited(self._head, self._base, edition))
        self._lock({})
        event = {"metadata": {"generateName": name}, "involvedObject": {"name": name, "namespace": namespace}}
        self._send("POST", f"{core}/events", event | {"reason": "Delivered", "message": f"v{edition} to secret {name}"})
        status = {"status": self._stack["status"] | {"version": f"v{edition}"}}
        self._send("PATCH", f"/apis/{API}/namespaces/{namespace}/varstacks/{name}/status", status, MERGE)

    def _lock(self, spec):
        path = f"/apis/{LEASE[0]}/namespaces/{self._namespace}/leases/{self._base}"
        metadata = {field: each for field, each in self._lease["metadata"].items() if field != "managedFields"}
        self._lease = json.loads(self._send("PUT", path, {"metadata": metadata, "spec": spec}))

    def _send(self, method, path, body, media_type="application/json", manager="varsmith"):
        return self._sender(method, path, body, media_type, manager)


def _edited(secret, name, edition):
    data = secret["data"] | {"edition": base64.b64encode(str(edition).encode()).decode()}
    metadata = {field: secret["metadata"].get(field) for field in ("labels", "annotations")} | {"name": name}
    return {"apiVersion": "v1", "kind": "Secret", "type": secret["type"], "metadata": metadata, "data": data}
