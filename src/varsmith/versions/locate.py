"""From `--store` to a store, and to the key that goes with it."""

from __future__ import annotations

from pathlib import Path

from varsmith.language.problems import failure, missing_extra
from varsmith.sources.context import Context
from varsmith.versions.keys import Keyring, local_key
from varsmith.versions.store import Store

DEFAULT_OPERATOR_NAMESPACE = "varsmith-system"


def is_service(address: str) -> bool:
    """As opposed to a SQLite file."""
    return address == "kubernetes" or ("://" in address and not address.startswith("sqlite:"))


def open_store(address: str | None, context: Context) -> Store:
    store: Store
    if address == "kubernetes":
        from varsmith.versions.kubernetes import KubernetesStore

        store = KubernetesStore(context.cluster())
    elif address and address.startswith(("postgresql://", "postgres://")):
        try:
            from varsmith.versions.postgres import PostgresStore
        except ImportError:
            raise missing_extra("postgres", "a PostgreSQL store") from None
        store = PostgresStore(address)
    elif address and "://" in address and not address.startswith("sqlite:///"):
        raise failure("usage", "a store is a SQLite file's path, a postgresql:// URL, or the word kubernetes")
    else:
        from varsmith.versions.sqlite import FOLDER, SqliteStore

        root = (context.project and context.project.root) or Path.cwd()
        store = SqliteStore(
            Path(address.removeprefix("sqlite:///")).absolute() if address else root / FOLDER / "state.db"
        )
    context.cleanup.callback(store.close)
    return store


def open_keyring(address: str | None, context: Context) -> Keyring:
    def fetch() -> str:
        if address == "kubernetes" and "VARSMITH_KEY" not in context.environ:
            from varsmith.versions.kubernetes import cluster_key

            kube, named = context.cluster(), context.environ.get("VARSMITH_OPERATOR_NAMESPACE")
            for namespace in [named] if named else [DEFAULT_OPERATOR_NAMESPACE, kube.namespace]:
                if (key := cluster_key(kube, namespace, create=False)) is not None:
                    return key
        return local_key(context.environ)

    return Keyring(lambda: context.once("key", fetch))
