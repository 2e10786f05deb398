"""One kind of Kubernetes object, listed and then watched, through expired versions and lost connections."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from threading import Event

import httpx2
import lightkube
import msgspec

from varsmith.language.problems import failure
from varsmith.providers.common.addresses import segment
from varsmith.providers.kubernetes.client import Json, Kind
from varsmith.providers.kubernetes.kubeconfig import ClusterLogin
from varsmith.providers.kubernetes.login import open_cluster

_log = logging.getLogger("varsmith.watch")
_PAGE = 200
_FIRST_PAUSE, _MAX_PAUSE = 0.25, 5.0
_MAX_NOT_FOUND = 5  # an API server that is starting may not know a custom kind yet
_MAX_THROTTLED = 3  # it answers 429 while it fills its cache of a kind, as after every install


class Seen(Enum):
    FOUND = "FOUND"  # it was there when the watch began
    ADDED = "ADDED"
    MODIFIED = "MODIFIED"
    DELETED = "DELETED"  # the body may then hold no more than its name and namespace


class _Refused(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Watch:
    """lightkube's own watch will not do: it never lists again, and waits on a dead socket for ever."""

    def __init__(
        self,
        login: ClusterLogin,
        kind: Kind,
        namespace: str,
        tell: Callable[[Seen, Json], None],
        selectors: Mapping[str, str],
        seconds: int = 30,
    ) -> None:
        """`namespace` may be "*". The server ends each request after `seconds`, so a longer silence is a fault."""
        self.tried = Event()  # set once the first list has been told, or has failed
        self._kind, self._tell, self._selectors, self._seconds = kind, tell, dict(selectors), seconds
        self._subject = f"{kind.name}s in " + ("all namespaces" if namespace == "*" else f"namespace {namespace}")
        root = "apis" if "/" in kind.api_version else "api"
        scope = "" if namespace == "*" else f"/namespaces/{segment(namespace)}"
        self._path = f"{root}/{kind.api_version}{scope}/{kind.name.lower()}s"
        self._http = open_cluster(login)
        self._http.timeout = httpx2.Timeout(seconds * 1.5, connect=5)
        self._version = ""  # where to go on from; empty if it must list first
        self._objects: dict[tuple[str, str], str] | None = None  # each one's resourceVersion; None until listed
        self._failures: list[int | None] = []  # the latest statuses since the last success; None for no answer
        self._throttled = 0  # the 429s since the last success

    def run(self, stopping: Event) -> None:
        """Raises only if the cluster no longer has this kind. A right or a namespace that is lost may come back."""
        with self._http:
            while not stopping.is_set():
                try:
                    if not self._version:
                        self._list()
                    self.tried.set()
                    self._follow()
                except _Refused as refusal:
                    self._fail(refusal.status)
                except (httpx2.HTTPError, lightkube.ConfigError, OSError, msgspec.DecodeError):
                    self._fail(None)
                stopping.wait(min(_FIRST_PAUSE * 2 ** (len(self._failures) + self._throttled), _MAX_PAUSE))

    def _fail(self, status: int | None) -> None:
        if status == 429 and self._throttled < _MAX_THROTTLED:
            self._throttled += 1
            return
        self.tried.set()
        self._version = ""  # even a version that has not expired can be unknown to a restored cluster
        if status == 410:
            return
        if self._failures[-1:] != [status]:
            fault = "were cut off" if status is None else f"were refused with status {status}"
            _log.warning("the watches %s for %s, and try again", fault, self._subject)
        self._failures = [*self._failures, status][-_MAX_NOT_FOUND:]
        if self._failures.count(404) == _MAX_NOT_FOUND:
            raise failure("cluster", f"cannot watch {self._subject}: the cluster does not have that kind")

    def _list(self) -> None:
        """Tells how the objects differ from those that it knew."""
        known = self._objects or {}
        unknown = Seen.FOUND if self._objects is None else Seen.ADDED
        listed = {}
        for page in self._pages():
            for body in page["items"]:
                key, version = _key(body), body["metadata"]["resourceVersion"]
                listed[key] = version
                if known.get(key) != version:
                    self._tell(Seen.MODIFIED if key in known else unknown, self._kind.header | body)
        for namespace, name in known.keys() - listed.keys():
            self._tell(Seen.DELETED, self._kind.header | {"metadata": {"namespace": namespace, "name": name}})
        self._objects, self._version = listed, page["metadata"]["resourceVersion"]

    def _pages(self) -> Iterator[Json]:
        query = self._selectors | {"limit": str(_PAGE)}
        while True:
            response = self._http.get(self._path, params=query)
            if not response.is_success:
                raise _Refused(response.status_code)
            page = msgspec.json.decode(response.content)
            yield page
            if not page["metadata"].get("continue"):
                return
            query["continue"] = page["metadata"]["continue"]

    def _follow(self) -> None:
        query = self._selectors | {
            "watch": "true",
            "resourceVersion": self._version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(self._seconds),
        }
        with self._http.stream("GET", self._path, params=query) as response:
            if not response.is_success:
                raise _Refused(response.status_code)
            self._failures, self._throttled = [], 0
            for line in _lines(response.iter_bytes()):
                self._take(msgspec.json.decode(line))

    def _take(self, event: Json) -> None:
        assert self._objects is not None
        body = event["object"]
        if event["type"] == "ERROR":
            raise _Refused(body["code"])
        self._version = body["metadata"]["resourceVersion"]
        if event["type"] == "BOOKMARK":
            return
        if event["type"] == "DELETED":
            self._objects.pop(_key(body), None)
        else:
            self._objects[_key(body)] = self._version
        self._tell(Seen(event["type"]), body)


def _key(body: Json) -> tuple[str, str]:
    return body["metadata"].get("namespace", "*"), body["metadata"]["name"]


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """httpx's `iter_lines` also breaks at characters such as U+0085, which a JSON string may hold."""
    rest = b""
    for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        yield from lines
