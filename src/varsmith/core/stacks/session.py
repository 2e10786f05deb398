"""A context that also has a store and a key, and can work on many stacks at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from varsmith.core.sources.context import Context

if TYPE_CHECKING:
    from collections.abc import Mapping

    from varsmith.core.versions.keys import Keyring
    from varsmith.core.versions.store import Store
    from varsmith.model.manifest.project import Project
    from varsmith.model.module.engine import Engine

_T = TypeVar("_T")
_R = TypeVar("_R")
DEFAULT_PARALLELISM = 16


class Progress:
    """Where a front hears how the work is going. This one is silent."""

    def advance(self, activity: str, done: int, total: int) -> None:
        pass

    def say(self, stack: str, text: str) -> None:
        pass


class Session(Context):
    def __init__(self, environ: Mapping[str, str], engine: Engine, project: Project | None = None) -> None:
        super().__init__(environ, engine, project)
        self.store_address = environ.get("VARSMITH_STORE") or None
        self.parallelism = DEFAULT_PARALLELISM
        self.progress = Progress()

    def announce(self, text: str) -> None:
        self.progress.say("", text)

    @property
    def store(self) -> Store:
        from varsmith.fronts.wiring.storage import open_store

        return self.once("store", lambda: open_store(self.store_address, self))

    @property
    def keyring(self) -> Keyring:
        from varsmith.fronts.wiring.storage import open_keyring

        return self.once("keyring", lambda: open_keyring(self.store_address, self))

    def each(self, activity: str, work: Callable[[_T], _R], items: Sequence[_T]) -> list[_R]:
        """The results, in the items' order. On Ctrl-C, work that has begun is told to stop, and waited for."""
        if len(items) <= 1:
            try:
                return list(map(work, items))
            except KeyboardInterrupt:
                self.cancelled.set()
                raise
        from concurrent.futures import ThreadPoolExecutor

        results: list[_R] = []
        pool = ThreadPoolExecutor(self.parallelism)
        try:
            for result in pool.map(work, items):
                results.append(result)
                self.progress.advance(activity, len(results), len(items))
        except BaseException:
            self.cancelled.set()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
        return results
