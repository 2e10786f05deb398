"""The Kubernetes API as plain dicts."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import lightkube
import msgspec

from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.addresses import ApiError, Interrupted, ReplyTooLarge, segment
from varsmith.providers.common.connection import BoundedConnection, Connection, Reply
from varsmith.providers.common.http import NOT_OF_THAT_SHAPE
from varsmith.providers.common.paging import PageGuard
from varsmith.providers.common.retry import Retrier, Trouble, asked_wait
from varsmith.providers.kubernetes import replies as kube_replies
from varsmith.providers.kubernetes.direct import DirectConnection, is_direct
from varsmith.providers.kubernetes.kubeconfig import ClusterLogin
from varsmith.providers.kubernetes.login import TRUST_HINT, login_failure, open_cluster

Json = dict[str, Any]
_log = logging.getLogger("varsmith.kube")
_HINTS = {401: "The credentials are wrong, or have expired.", 403: "`kubectl auth can-i --list` shows what is allowed."}
_PAGE, _PAGE_OF_LARGE_OBJECTS = 500, 32  # an object has at most 1.5 MB, so the smaller page always fits in a reply
_CLEANUP_SECONDS = 1  # for a cancelled command to save its notes and release its locks
_MANAGER = "varsmith"


class Kind(NamedTuple):
    api_version: str
    name: str

    @property
    def header(self) -> Json:
        return {"apiVersion": self.api_version, "kind": self.name}


CONFIG_MAP = Kind("v1", "ConfigMap")
SECRET = Kind("v1", "Secret")
NAMESPACE = Kind("v1", "Namespace")
EVENT = Kind("v1", "Event")
JOB = Kind("batch/v1", "Job")
LEASE = Kind("coordination.k8s.io/v1", "Lease")
MAX_SECRET_BYTES = 2**20
# Secrets of these types hold Varsmith's own key, history and Jobs' input. No manifest may read or write one.
OWN_SECRET_TYPE = "varsmith.dev/"


def is_own_secret(body: Mapping[str, Any]) -> bool:
    return str(body.get("type")).startswith(OWN_SECRET_TYPE)


class NamespaceEnding(ApiError):
    """The namespace is being deleted, so nothing can be created in it."""


class Outdated(Exception):
    """Work rests on an object that was recalled, and that has changed since. It must start over, on reads."""


class Call(NamedTuple):
    verb: str  # for messages
    kind: Kind
    namespace: str
    name: str = ""

    @property
    def action(self) -> str:
        if self.name and self.namespace == "*":
            return f"{self.verb} {self.kind.name} {self.name}"
        if self.name:
            return f"{self.verb} {self.kind.name} {self.namespace}/{self.name}"
        where = "all namespaces" if self.namespace == "*" else f"namespace {self.namespace}"
        return f"{self.verb} {self.kind.name}s in {where}"

    @property
    def collection_path(self) -> str:
        if not re.fullmatch(r"\*|[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", self.namespace):
            raise failure("cluster", f'"{self.namespace}" cannot be the name of a namespace')
        group, _, version = self.kind.api_version.rpartition("/")
        root = f"/apis/{segment(group)}/{segment(version)}" if group else f"/api/{segment(version)}"
        scope = "" if self.namespace == "*" else f"/namespaces/{self.namespace}"
        return f"{root}{scope}/{segment(self.kind.name.lower())}s"

    @property
    def path(self) -> str:
        if not self.name:  # the path would be that of all of them
            raise failure("cluster", f"a {self.kind.name} cannot have an empty name")
        return f"{self.collection_path}/{segment(self.name)}"


class KubernetesClient:
    is_long_lived = False  # its process comes back to the same stacks
    guesses = False  # `recall` may give what is out of date

    def __init__(
        self, login: ClusterLogin, retrier: Retrier | None = None, connection: BoundedConnection | None = None
    ) -> None:
        self.login = login
        self.namespace = login.config.namespace
        self.server = login.config.cluster.server
        self.retrier = retrier or Retrier()
        self._name = f"the cluster at {self.server}"
        self.connection = connection or Connection(
            open_cluster(login), self._name, TRUST_HINT, self.retrier.cancelled, _CLEANUP_SECONDS
        )

    def direct(self) -> KubernetesClient:
        """A client whose requests cost less and cannot be abandoned, if the way to the cluster allows that."""
        if not is_direct(self.login):
            return self
        return KubernetesClient(self.login, self.retrier, DirectConnection(self.login, self._name))

    def close(self) -> None:
        self.connection.close()

    def get(self, kind: Kind, namespace: str, name: str) -> Json | None:
        call = Call("read", kind, namespace, name)
        try:
            return self._object(call, self._send(call, "GET", call.path))
        except ApiError as cause:
            if cause.status == 404:
                return None
            raise

    def recall(self, kind: Kind, namespace: str, name: str) -> Json | None:
        """As `get`, for an object that we are likely to have been the last to write. See RecallingClient."""
        return self.get(kind, namespace, name)

    def list(self, kind: Kind, namespace: str, labels: Mapping[str, str] | None = None) -> list[Json]:
        """`namespace` may be "*", as it is for any object that has none."""
        call = Call("list", kind, namespace)
        guard = PageGuard(self._name, call.collection_path)
        query: dict[str, str | int] = {"limit": _PAGE}
        if labels:
            query["labelSelector"] = ",".join(f"{name}={value}" for name, value in labels.items())
        found: list[Json] = []
        while True:
            try:
                reply = self._send(call, "GET", call.collection_path, query)
            except ReplyTooLarge:
                if query["limit"] == _PAGE_OF_LARGE_OBJECTS:
                    raise
                query["limit"] = _PAGE_OF_LARGE_OBJECTS
                continue
            try:
                items, following = kube_replies.read_page(reply.content, kind.name)
            except NOT_OF_THAT_SHAPE:
                raise self._stranger(call) from None
            found += [kind.header | each for each in items]
            if not following:
                return found
            guard.before_next_page((each["metadata"].get("namespace"), each["metadata"]["name"]) for each in items)
            query["continue"] = following

    def create(self, kind: Kind, namespace: str, body: Json, manager: str = _MANAGER, *, dry_run: bool = False) -> Json:
        call = Call("create", kind, namespace, body["metadata"].get("name", ""))
        query = {"fieldManager": manager} | ({"dryRun": "All"} if dry_run else {})
        return self._object(call, self._send(call, "POST", call.collection_path, query, kind.header | body))

    def replace(self, kind: Kind, namespace: str, body: Json) -> Json:
        """Fails with 409 unless the body's resourceVersion is the current one."""
        call = Call("update", kind, namespace, body["metadata"]["name"])
        return self._object(call, self._send(call, "PUT", call.path, {"fieldManager": _MANAGER}, kind.header | body))

    def apply(self, kind: Kind, namespace: str, body: Json, manager: str) -> Json:
        call = Call("write", kind, namespace, body["metadata"]["name"])
        query = {"fieldManager": manager, "force": "true"}
        reply = self._send(call, "PATCH", call.path, query, kind.header | body, "application/apply-patch+yaml")
        return self._object(call, reply)

    def patch(self, kind: Kind, namespace: str, name: str, patch: Json, *, status: bool = False) -> Json:
        call = Call("update", kind, namespace, name)
        path = f"{call.path}/status" if status else call.path
        reply = self._send(call, "PATCH", path, {"fieldManager": _MANAGER}, patch, "application/merge-patch+json")
        return self._object(call, reply)

    def delete(self, kind: Kind, namespace: str, name: str) -> None:
        """With its dependents, which the API would otherwise leave behind for a Job."""
        call = Call("delete", kind, namespace, name)
        try:
            self._send(call, "DELETE", call.path, {"propagationPolicy": "Background"})
        except ApiError as cause:
            if cause.status != 404:
                raise

    def _send(
        self,
        call: Call,
        method: str,
        path: str,
        query: Mapping[str, str | int] | None = None,
        body: Json | None = None,
        media_type: str = "application/json",
    ) -> Reply:
        """A throttled request was never acted on, so any may be repeated. After another failure, only a read is."""
        target = f"{path}?{urlencode(query)}" if query else path
        request: Json = {}
        if body is not None:
            request |= {"content": msgspec.json.encode(body), "headers": {"Content-Type": media_type}}

        def attempt() -> Reply:
            _log.debug("%s", call.action)
            try:
                reply = self.connection.exchange(method, target, **request)
            except (Interrupted, ReplyTooLarge):
                raise
            except ApiError as cause:
                problem = cause.problems[0]
                message = f"cannot {call.action}: {problem.message}"
                raise ApiError(cause.status, message, problem.hint, lasting=cause.lasting) from None
            except (OSError, lightkube.ConfigError, KeyError, TypeError, ValueError) as cause:
                raise login_failure(self.server, cause) from None
            if reply.succeeded:
                return reply
            reason = kube_replies.reason(reply, confidential=call.kind == SECRET and method != "GET")
            refusal = NamespaceEnding if kube_replies.has_cause(reply, "NamespaceTerminating") else ApiError
            raise refusal(
                reply.status,
                f"cannot {call.action}: {reason}",
                _hint(call.kind, reply.status, call.name),
                service=self._name,
                retry_after=asked_wait(reply.headers),
            )

        if method == "GET":
            return self.retrier.repeat(attempt, Trouble.THROTTLED, Trouble.FAILED_READ)
        return self.retrier.repeat(attempt, Trouble.THROTTLED)

    def _object(self, call: Call, reply: Reply) -> Json:
        try:
            return kube_replies.read_object(reply.content, call.kind.name)
        except NOT_OF_THAT_SHAPE:
            raise self._stranger(call) from None

    def _stranger(self, call: Call) -> ApiError:
        return ApiError(502, f"cannot {call.action}: {self.server} did not answer as Kubernetes does")


def _hint(kind: Kind, status: int, name: str) -> str:
    if status == 404 and not name and kind.api_version.startswith("varsmith.dev/"):
        return "Install the CRDs: varsmith schema --crds | kubectl apply --server-side -f -"
    return _HINTS.get(status, "")
