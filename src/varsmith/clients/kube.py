"""The Kubernetes API as plain dicts, on lightkube."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import lightkube
import yaml
from lightkube.config.kubeconfig import SERVICE_ACCOUNT, KubeConfig, SingleConfig
from lightkube.generic_resource import create_namespaced_resource
from lightkube.types import CascadeType, PatchType

from varsmith.clients.addresses import ApiError
from varsmith.files import read_document
from varsmith.problems import failure

Json = dict[str, Any]
_log = logging.getLogger("varsmith.kube")


class Kind(NamedTuple):
    api_version: str
    name: str

    @property
    def header(self) -> Json:
        return {"apiVersion": self.api_version, "kind": self.name}


SECRET = Kind("v1", "Secret")
EVENT = Kind("v1", "Event")
JOB = Kind("batch/v1", "Job")
LEASE = Kind("coordination.k8s.io/v1", "Lease")
# Secrets of these types hold Varsmith's own key and history. No manifest may read or write one.
OWN_SECRET_TYPE = "varsmith.dev/"


@cache
def _resource(kind: Kind) -> Any:
    group, _, version = kind.api_version.rpartition("/")
    return create_namespaced_resource(group, version, kind.name, f"{kind.name.lower()}s")


def load_config(environ: Mapping[str, str], context: str | None) -> SingleConfig | None:
    """As kubectl finds it: KUBECONFIG, else ~/.kube/config, else the pod's account. None if there is none."""
    default = Path(environ.get("HOME") or Path.home()) / ".kube/config"
    paths = [Path(name) for name in (environ.get("KUBECONFIG") or str(default)).split(os.pathsep)]
    try:
        files = {path: yaml.safe_load(read_document(path).text) or {} for path in paths if path.is_file()}
        context = context or next(filter(None, (each.get("current-context") for each in files.values())), None)
        sections = {
            section: [item for each in reversed(files.values()) for item in each.get(section) or []]
            for section in ("clusters", "contexts", "users")
        }
        if context is None:
            in_pod = "KUBERNETES_SERVICE_HOST" in environ and Path(SERVICE_ACCOUNT, "token").exists()
            return KubeConfig.from_service_account().get() if in_pod else None
        home = next(
            (p for p, each in files.items() if any(c["name"] == context for c in each.get("contexts") or [])), None
        )
        if home is None:
            raise failure("cluster", f'the kubeconfig has no context "{context}"')
        config = KubeConfig.from_dict(sections, home).get(context)
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError, lightkube.ConfigError) as cause:
        raise failure("cluster", f"cannot use the kubeconfig in {paths[0]} ({type(cause).__name__})") from None
    if config and config.user and config.user.exec:
        config.user.exec.apiVersion = "client.authentication.k8s.io/v1beta1"  # v1 is the same, but lightkube refuses it
    return config


class Kube:
    def __init__(self, config: SingleConfig) -> None:
        self.config = config
        self.namespace = config.namespace
        self.server = config.cluster.server
        with self._errors("connect"):
            self._client: Any = lightkube.Client(config, timeout=httpx2.Timeout(20, connect=5))

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _errors(self, action: str, *, confidential: bool = False) -> Iterator[None]:
        _log.debug("%s", action)
        try:
            yield
        except lightkube.ApiError as cause:
            status = cause.status
            # A rejected Secret can be quoted in the message.
            reason = status.reason if confidential and status.code not in (401, 403, 404) else status.message
            raise ApiError(status.code, f"cannot {action}: {reason}") from None
        except (httpx2.HTTPError, OSError, AssertionError, lightkube.ConfigError) as cause:
            raise ApiError(None, f"cannot {action}: no answer from the cluster at {self.server}: {cause}") from None

    def _doing(self, verb: str, kind: Kind, namespace: str, name: str) -> Any:
        return self._errors(f"{verb} {kind.name} {namespace}/{name}", confidential=kind == SECRET and verb != "read")

    def get(self, kind: Kind, namespace: str, name: str) -> Json | None:
        try:
            with self._doing("read", kind, namespace, name):
                return dict(self._client.get(_resource(kind), name, namespace=namespace))
        except ApiError as cause:
            if cause.status == 404:
                return None
            raise

    def list(self, kind: Kind, namespace: str, labels: Mapping[str, str] | None = None) -> list[Json]:
        """`namespace` may be "*"."""
        with self._errors(f"list {kind.name}s"):
            listed = self._client.list(_resource(kind), namespace=namespace, labels=labels, chunk_size=500)
            return [kind.header | dict(each) for each in listed]

    def create(self, kind: Kind, namespace: str, body: Json) -> Json:
        with self._doing("create", kind, namespace, body["metadata"].get("name", "")):
            return dict(self._client.create(_resource(kind)(kind.header | body), namespace=namespace))

    def replace(self, kind: Kind, namespace: str, body: Json) -> Json:
        """Fails with 409 unless the body's resourceVersion is the current one."""
        with self._doing("update", kind, namespace, body["metadata"]["name"]):
            return dict(self._client.replace(_resource(kind)(kind.header | body), namespace=namespace))

    def apply(self, kind: Kind, namespace: str, body: Json, manager: str) -> Json:
        name = body["metadata"]["name"]
        with self._doing("write", kind, namespace, name):
            options = {"patch_type": PatchType.APPLY, "field_manager": manager, "force": True}
            return dict(self._client.patch(_resource(kind), name, kind.header | body, namespace=namespace, **options))

    def patch(self, kind: Kind, namespace: str, name: str, patch: Json, *, status: bool = False) -> Json:
        resource = _resource(kind).Status if status else _resource(kind)
        with self._doing("update", kind, namespace, name):
            options = {"patch_type": PatchType.MERGE, "field_manager": "varsmith"}
            return dict(self._client.patch(resource, name, patch, namespace=namespace, **options))

    def delete(self, kind: Kind, namespace: str, name: str) -> None:
        try:
            with self._doing("delete", kind, namespace, name):
                self._client.delete(_resource(kind), name, namespace=namespace, cascade=CascadeType.BACKGROUND)
        except ApiError as cause:
            if cause.status != 404:
                raise
