"""What a reconciliation is lent of the operator: its cluster and its key, and none of its files or logins."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock, RLock
from weakref import WeakValueDictionary

from varsmith.core.stacks.session import Session
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Version
from varsmith.fronts.operator.checkouts import Checkouts
from varsmith.fronts.operator.reads import SharedReads, Snapshot
from varsmith.fronts.operator.settings import Settings
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.module.engine import Engine
from varsmith.providers.kubernetes.client import KubernetesClient
from varsmith.providers.kubernetes.store import KubernetesStore

# All that git may see of the operator's environment.
_LENT = ("PATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "HTTPS_PROXY", "NO_PROXY")
_CHECKOUT_INTERVALS = 12
_READS_LAST = 10.0  # seconds


class _Session(Session):
    """One to a stack, so the turns that stacks take at a shared target are kept across sessions."""

    _turns: WeakValueDictionary[Hashable, RLock] = WeakValueDictionary()
    _guard = Lock()

    def lock(self, key: Hashable) -> RLock:
        with self._guard:
            return self._turns.setdefault(key, RLock())


class Sessions:
    def __init__(
        self, kube: KubernetesClient, settings: Settings, keyring: Keyring, environ: Mapping[str, str]
    ) -> None:
        self.kube, self.settings, self.keyring = kube, settings, keyring
        self.reads = SharedReads(min(_READS_LAST, settings.interval))  # by the stacks that one change sets off
        self.checkouts = Checkouts(settings.interval * _CHECKOUT_INTERVALS)
        self._newest: dict[str, Version] = {}
        self._environ = {name: text for name, text in environ.items() if name.upper() in _LENT}
        self._environ["VARSMITH_ACTOR"] = "operator"

    @contextmanager
    def open(self, stack: Stack, project: Project, snapshot: Snapshot) -> Iterator[Session]:
        # The engine's name decides which files a module has. With no program, nothing can run a tenant's HCL.
        engine = Engine(next((each.job.engine for each in stack.spec.targets if each.job), "tofu"), None)
        with self.checkouts.folder() as cache:
            session = _Session(self._environ | {"VARSMITH_CACHE": cache}, engine, project)
            session.kube, session.objects, session.store_address = self.kube, snapshot, "kubernetes"
            session.confined, session.allowed_addresses = True, self.settings.allowed_addresses
            session.once("store", lambda: KubernetesStore(self.kube, self._newest))
            session.once("keyring", lambda: self.keyring)
            with session.cleanup:
                yield session
