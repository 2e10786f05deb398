"""The stacks that the watches have told of, for finding those that one depends on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from threading import Lock

from varsmith.fronts.operator.resources import CLUSTER, StackKey, key_of
from varsmith.fronts.operator.snapshot import ClusterSnapshot
from varsmith.language.problems import VarsmithError
from varsmith.model.manifest.kinds import Kinds
from varsmith.model.manifest.loading import ProjectBuilder
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.schema import Dependency, Selector, StackSpec
from varsmith.model.manifest.selectors import matches
from varsmith.model.manifest.sources import OutputsSource
from varsmith.providers.kubernetes.client import Json
from varsmith.providers.kubernetes.project import VAR_STACK, as_document


class _Entry:
    def __init__(self, body: Json, kinds: Kinds) -> None:
        self._key, self._spec, self._kinds = key_of(body), body.get("spec"), kinds
        self.labels: dict[str, str] = body["metadata"].get("labels") or {}

    @cached_property
    def stack(self) -> Stack:
        """One that cannot be read is still there to be waited for."""
        builder, key = ProjectBuilder(self._kinds), self._key
        metadata = key._asdict() | {"labels": self.labels}
        try:
            builder.add(as_document(VAR_STACK, {"metadata": metadata, "spec": self._spec}))
        except VarsmithError as cause:
            return Stack(key.name, key.namespace, self.labels, StackSpec(), faults=cause.problems)
        return builder.build().stacks[str(key)]


class Directory:
    def __init__(self, kinds: Kinds) -> None:
        self._kinds, self._guard = kinds, Lock()
        self._entries: dict[StackKey, _Entry] = {}

    def note(self, body: Json) -> None:
        with self._guard:
            self._entries[key_of(body)] = _Entry(body, self._kinds)

    def forget(self, key: StackKey) -> None:
        with self._guard:
            self._entries.pop(key, None)

    def with_upstream(self, project: Project, stack: Stack, snapshot: ClusterSnapshot) -> Project:
        """The project gains every stack that this one may depend on, through any number of others."""
        stacks, pending = dict(project.stacks), [stack]
        while pending:
            dependent = pending.pop()
            try:
                levels = project.levels(dependent)
            except VarsmithError:  # it is not Ready, which holds back all that depends on it
                continue
            for key in self._candidates(levels, dependent.namespace or "default"):
                if str(key) not in stacks and (entry := self._entries.get(key)):
                    project = snapshot.with_layers(project, key.namespace)
                    alone = project._replace(stacks={str(key): entry.stack})
                    stacks |= alone.stacks if entry.stack.faults else alone.with_settings_rendered().stacks
                    pending.append(stacks[str(key)])
        return project._replace(stacks=stacks)

    def _candidates(self, levels: Sequence[Level], namespace: str) -> Iterator[StackKey]:
        for level in levels:
            scope = CLUSTER if level.is_cluster else namespace
            names = [source.stack for source in level.spec.vars_from if isinstance(source, OutputsSource)]
            for entry in level.spec.depends_on:
                if isinstance(entry, Dependency) and entry.selector:
                    yield from self._matching(entry.selector, scope)
                else:
                    names.append(entry if isinstance(entry, str) else entry.stack)
            for name in filter(None, names):
                elsewhere, _, bare = name.rpartition("/")
                if scope in (CLUSTER, elsewhere or namespace):
                    yield StackKey(elsewhere or namespace, bare)

    def _matching(self, selector: Selector, scope: str) -> list[StackKey]:
        with self._guard:
            entries = self._entries.items()
            return [
                key for key, each in entries if scope in (CLUSTER, key.namespace) and matches(selector, each.labels)
            ]
