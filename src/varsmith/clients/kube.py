"""The Kubernetes API as plain dicts, on lightkube."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeVar

import httpx2
import lightkube
from lightkube.generic_resource import create_namespaced_resource
from lightkube.types import CascadeType, PatchType
from msgspec import DecodeError

from varsmith.clients.addresses import ApiError, is_loopback, segment
from varsmith.clients.kubeconfig import PROXY_HINT, Access
from varsmith.language.problems import VarsmithError, failure

Json = dict[str, Any]
_T = TypeVar("_T")
_log = logging.getLogger("varsmith.kube")
_RETRY_WAITS = (0.1, 0.5)
_MAX_THROTTLES, _MAX_PAUSE = 10, 30
_HINTS = {401: "The credentials are wrong, or have expired.", 403: "`kubectl auth can-i --list` shows what is allowed."}


class Kind(NamedTuple):
    api_version: str
    name: str

    @property
    def header(self) -> Json:
        return {"apiVersion": self.api_version, "kind": self.name}


CONFIG_MAP = Kind("v1", "ConfigMap")
SECRET = Kind("v1", "Secret")
EVENT = Kind("v1", "Event")
JOB = Kind("batch/v1", "Job")
LEASE = Kind("coordination.k8s.io/v1", "Lease")
MAX_SECRET_BYTES = 2**20
# Secrets of these types hold Varsmith's own key, history and Jobs' input. No manifest may read or write one.
OWN_SECRET_TYPE = "varsmith.dev/"


@cache
def _resource(kind: Kind) -> Any:
    group, _, version = kind.api_version.rpartition("/")
    return create_namespaced_resource(group, version, kind.name, f"{kind.name.lower()}s")


class Kube:
    def __init__(self, access: Access) -> None:
        self.access = access
        self.namespace = access.config.namespace
        self.server = access.config.cluster.server
        try:
            self._client: Any = lightkube.Client(
                access.config,
                timeout=httpx2.Timeout(20, connect=5),
                trust_env=not is_loopback(self.server),  # as in kubectl, loopback never goes through a proxy
                proxy=access.proxy,
            )
        except (OSError, ValueError, ImportError, httpx2.InvalidURL) as cause:
            message = f"cannot set up a connection to the cluster at {self.server} ({type(cause).__name__})"
            raise failure("cluster", message, hint="Check the kubeconfig's certificates, key and proxy.") from None

    def close(self) -> None:
        self._client.close()

    def _call(self, verb: str, kind: Kind, namespace: str, name: str, send: Callable[[Any], _T]) -> _T:
        """A throttled request was never acted on, so any may be repeated. After no answer, only a read is."""
        if not re.fullmatch(r"\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", namespace):
            raise failure("cluster", f'"{namespace}" cannot be the name of a namespace')
        where = "all namespaces" if namespace == "*" else f"namespace {namespace}"
        action = f"{verb} {kind.name} {namespace}/{name}" if name else f"{verb} {kind.name}s in {where}"
        reads = verb in ("read", "list")
        waits, throttles = iter(_RETRY_WAITS if reads else ()), 0
        while True:
            _log.debug("%s", action)
            try:
                return send(_resource(kind))
            except lightkube.ApiError as cause:
                status, pause = cause.response.status_code, cause.response.headers.get("Retry-After", "")
                if status != 429 or (throttles := throttles + 1) > _MAX_THROTTLES:
                    reason = _reason(cause, confidential=kind == SECRET and not reads)
                    raise ApiError(status, f"cannot {action}: {reason}", _hint(kind, status, name)) from None
                time.sleep(min(int(pause), _MAX_PAUSE) if pause.isdecimal() else 1)
            except httpx2.HTTPError as cause:
                if isinstance(cause, httpx2.TimeoutException) or (wait := next(waits, None)) is None:
                    message = f"cannot {action}: no answer from the cluster at {self.server}: {cause}"
                    raise ApiError(None, message) from None
                time.sleep(wait)
            except DecodeError:
                raise ApiError(502, f"cannot {action}: {self.server} did not answer as Kubernetes does") from None
            except (OSError, lightkube.ConfigError, KeyError, ValueError) as cause:
                raise self._login_failure(cause) from None

    def _login_failure(self, cause: Exception) -> VarsmithError:
        """lightkube runs a kubeconfig's plugin, or reads its token file, as it sends a request."""
        message = f"cannot log in to the cluster at {self.server}"
        if isinstance(cause, KeyError | ValueError):
            return failure("cluster", f"{message}: the kubeconfig's plugin gave no token", hint=PROXY_HINT)
        return failure("cluster", f"{message}: {' '.join(str(cause).split())}")

    def get(self, kind: Kind, namespace: str, name: str) -> Json | None:
        try:
            return self._call(
                "read",
                kind,
                namespace,
                name,
                lambda res: dict(self._client.get(res, segment(name), namespace=namespace)),
            )
        except ApiError as cause:
            if cause.status == 404:
                return None
            raise

    def list(self, kind: Kind, namespace: str, labels: Mapping[str, str] | None = None) -> list[Json]:
        """`namespace` may be "*"."""

        def send(resource: Any) -> list[Json]:
            listed = self._client.list(resource, namespace=namespace, labels=labels, chunk_size=500)
            return [kind.header | dict(each) for each in listed]

        return self._call("list", kind, namespace, "", send)

    def create(
        self, kind: Kind, namespace: str, body: Json, manager: str = "varsmith", *, dry_run: bool = False
    ) -> Json:
        def send(resource: Any) -> Json:
            options = {"namespace": namespace, "field_manager": manager, "dry_run": dry_run}
            return dict(self._client.create(resource(kind.header | body), **options))

        return self._call("create", kind, namespace, body["metadata"].get("name", ""), send)

    def replace(self, kind: Kind, namespace: str, body: Json) -> Json:
        """Fails with 409 unless the body's resourceVersion is the current one."""

        def send(resource: Any) -> Json:
            return dict(self._client.replace(resource(kind.header | body), namespace=namespace))

        return self._call("update", kind, namespace, body["metadata"]["name"], send)

    def apply(self, kind: Kind, namespace: str, body: Json, manager: str) -> Json:
        name = body["metadata"]["name"]

        def send(resource: Any) -> Json:
            options = {"patch_type": PatchType.APPLY, "field_manager": manager, "force": True}
            return dict(self._client.patch(resource, segment(name), kind.header | body, namespace=namespace, **options))

        return self._call("write", kind, namespace, name, send)

    def patch(self, kind: Kind, namespace: str, name: str, patch: Json, *, status: bool = False) -> Json:
        def send(resource: Any) -> Json:
            options = {"namespace": namespace, "patch_type": PatchType.MERGE, "field_manager": "varsmith"}
            return dict(self._client.patch(resource.Status if status else resource, segment(name), patch, **options))

        return self._call("update", kind, namespace, name, send)

    def delete(self, kind: Kind, namespace: str, name: str) -> None:
        """With its dependents, which the API would otherwise leave behind for a Job."""

        def send(resource: Any) -> None:
            self._client.delete(resource, segment(name), namespace=namespace, cascade=CascadeType.BACKGROUND)

        try:
            self._call("delete", kind, namespace, name, send)
        except ApiError as cause:
            if cause.status != 404:
                raise


def _reason(cause: lightkube.ApiError, *, confidential: bool) -> str:
    """A rejected Secret can be quoted in the message, so of that only the fields at fault are told."""
    status, code = cause.status, cause.response.status_code
    if not confidential or code in (401, 403, 404):
        return " ".join((status.message or f"status {code}").split())[:500]
    faults = [f"{each.field}: {each.reason}" for each in (status.details and status.details.causes) or []]
    return (status.reason or f"status {code}") + (f" ({', '.join(faults)})" if faults else "")


def _hint(kind: Kind, status: int, name: str) -> str:
    if status == 404 and not name and kind.api_version.startswith("varsmith.dev/"):
        return "Install the CRDs: varsmith schema --crds | kubectl apply --server-side -f -"
    return _HINTS.get(status, "")
