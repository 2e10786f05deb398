"""From `--store` to a store, and to the key that goes with it."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.context import Context
from varsmith.core.versions.keys import Keyring, local_key, split_keys
from varsmith.core.versions.store import Store
from varsmith.language.problems import failure, missing_extra

if TYPE_CHECKING:
    from varsmith.providers.kubernetes.store import ClusterKeys

DEFAULT_OPERATOR_NAMESPACE = "varsmith-system"


def is_service(address: str) -> bool:
    """As opposed to a SQLite file."""
    return address == "kubernetes" or ("://" in address and not address.startswith("sqlite:"))


def open_store(address: str | None, context: Context) -> Store:
    store: Store
    if address == "kubernetes":
        from varsmith.providers.kubernetes.store import KubernetesStore

        store = KubernetesStore(context.cluster())
    elif address and address.startswith(("postgresql://", "postgres://")):
        try:
            from varsmith.providers.postgres.store import PostgresStore
        except ImportError:
            raise missing_extra("postgres", "a PostgreSQL store") from None
        store = PostgresStore(address)
    elif address and "://" in address and not address.startswith("sqlite:///"):
        raise failure("usage", "a store is a SQLite file's path, a postgresql:// URL, or the word kubernetes")
    else:
        from varsmith.providers.local.store import FOLDER, SqliteStore

        root = (context.project and context.project.root) or Path.cwd()
        store = SqliteStore(
            Path(address.removeprefix("sqlite:///")).absolute() if address else root / FOLDER / "state.db"
        )
    context.cleanup.callback(store.close)
    return store


def open_keyring(address: str | None, context: Context) -> Keyring:
    @cache
    def in_cluster() -> ClusterKeys | None:
        if address != "kubernetes" or "VARSMITH_KEY" in context.environ:
            return None
        from varsmith.providers.kubernetes.store import cluster_keys

        kube, named = context.cluster(), context.environ.get("VARSMITH_OPERATOR_NAMESPACE")
        namespaces = [named] if named else [DEFAULT_OPERATOR_NAMESPACE, kube.namespace]
        return next(filter(None, (cluster_keys(kube, each, create=False) for each in namespaces)), None)

    def current() -> str:
        return keys.current if (keys := in_cluster()) else local_key(context.environ)

    def previous() -> list[str]:
        stored = keys.previous if (keys := in_cluster()) else ""
        return split_keys(f"{stored},{context.environ.get('VARSMITH_PREVIOUS_KEYS', '')}")

    return Keyring(lambda: context.once("key", current), previous)
