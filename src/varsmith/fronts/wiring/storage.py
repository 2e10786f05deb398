"""From `--store` to a store, and to the key that goes with it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.versions.keys import Keyring, split_keys
from varsmith.core.versions.store import Store
from varsmith.fronts.wiring.key_file import local_key
from varsmith.fronts.wiring.setup import Storage
from varsmith.language.problems import failure, missing_extra
from varsmith.model.cache import Cache
from varsmith.providers.kubernetes.cluster import DEFAULT_OPERATOR_NAMESPACE, Cluster

if TYPE_CHECKING:
    from varsmith.providers.kubernetes.keys import ClusterKeys


def open_storage(
    address: str | None,
    root: Path,
    cluster: Cluster,
    environ: Mapping[str, str],
    cleanup: ExitStack,
    *,
    keeps_key: bool,
) -> Storage:
    store = open_store(address, root, cluster)
    cleanup.callback(store.close)
    has_cluster_keys = address == "kubernetes" and "VARSMITH_KEY" not in environ
    return Storage(store, _keyring(cluster if has_cluster_keys else None, environ, keeps_key), is_own=not address)


def open_store(address: str | None, root: Path, cluster: Cluster) -> Store:
    """Each kind is loaded only when it is named."""
    if address == "kubernetes":
        from varsmith.providers.kubernetes.store import KubernetesStore

        return KubernetesStore(cluster)
    if address and address.startswith(("postgresql://", "postgres://")):
        try:
            from varsmith.providers.postgres.store import PostgresStore
        except ImportError:
            raise missing_extra("postgres", "a PostgreSQL store") from None
        return PostgresStore(address)
    if address and address.startswith("s3://"):
        from varsmith.providers.aws.store import S3Store

        return S3Store(address)
    if address and "://" in address and not address.startswith("sqlite:///"):
        raise failure("usage", "a store is a SQLite file's path, a postgresql:// or s3:// URL, or the word kubernetes")
    from varsmith.providers.local.store import FOLDER, SqliteStore

    return SqliteStore(Path(address.removeprefix("sqlite:///")).absolute() if address else root / FOLDER / "state.db")


def _keyring(cluster: Cluster | None, environ: Mapping[str, str], keeps_key: bool) -> Keyring:
    """The operator's keys if there is a cluster that has them, else this machine's."""
    fetched: Cache[None, str] = Cache()

    @cache
    def in_cluster() -> ClusterKeys | None:
        return _operators_keys(cluster, environ.get("VARSMITH_OPERATOR_NAMESPACE")) if cluster else None

    def current() -> str:
        return keys.current if (keys := in_cluster()) else local_key(environ, keeps=keeps_key)

    def previous() -> list[str]:
        stored = keys.previous if (keys := in_cluster()) else ""
        return split_keys(f"{stored},{environ.get('VARSMITH_PREVIOUS_KEYS', '')}")

    return Keyring(lambda: fetched.get(None, current), previous)


def _operators_keys(cluster: Cluster, named: str | None) -> ClusterKeys | None:
    from varsmith.providers.kubernetes.keys import cluster_keys

    client = cluster.client()
    namespaces = [named] if named else [DEFAULT_OPERATOR_NAMESPACE, client.namespace]
    return next(filter(None, (cluster_keys(client, each, create=False) for each in namespaces)), None)
