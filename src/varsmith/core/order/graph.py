"""Which stacks depend on which. It is read from the manifests alone."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias

from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError, did_you_mean, error, failure
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Level, Project, Stack
from varsmith.model.manifest.schema import Dependency, LevelSpec, Selector
from varsmith.model.manifest.selectors import matches
from varsmith.model.manifest.sources import OutputsSource

_LONGEST_LOOP_SHOWN = 20


class Link:
    """One entry's worth of dependencies.

    Stacks with the same selector share one, so a ring that waits for another costs the sum of their sizes.
    """

    __slots__ = ("ids", "level", "soak", "source")

    def __init__(self, ids: Sequence[str], level: Level, source: OutputsSource | None = None, soak: float = 0) -> None:
        self.ids = ids
        self.level = level  # that holds the entry
        self.source = source  # if it is implied by reading their outputs
        self.soak = soak  # in seconds

    @property
    def at(self) -> Location:
        return self.source.at("stack") if self.source else self.level.spec.at("dependsOn")


Node: TypeAlias = str | Link  # a stack's id, or what stands between it and its dependencies


class Graph:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._levels: Cache[str, list[Level]] = Cache()
        self._links: Cache[str, Sequence[Link]] = Cache()
        self._selected: Cache[Hashable, tuple[Link, frozenset[str]]] = Cache()
        self._labelled: Cache[None, dict[tuple[str, str], list[Stack]]] = Cache()
        self._loops: Cache[None, dict[Node, Sequence[Node]]] = Cache()
        self._followers: Cache[None, dict[Node, list[Node]]] = Cache()

    def levels(self, stack: Stack) -> list[Level]:
        """The project's, kept: rendering a stack's settings takes longer than all that is done with them here."""
        project = self.project
        if project.stacks.get(stack.id) is not stack:
            return project.levels(stack)
        return self._levels.get(stack.id, lambda: project.levels(project.stacks[stack.id]))

    def links(self, id: str) -> Sequence[Link]:
        """Raises VarsmithError for an entry that names no stack."""

        def read() -> list[Link]:
            stack = self.project.stacks[id]
            return [link for level in self.levels(stack) for link in self._links_of(level, stack)]

        return self._links.get(id, read)

    def require_sound(self, stack: Stack) -> None:
        """Raises VarsmithError if an entry of its own names no stack, or if it depends on a cycle."""
        if self.links(stack.id) and (loop := self._loops.get(None, self._find_loops).get(stack.id)):
            raise self._cycle(loop)

    def named(self, name: str, namespace: str | None, at: Location) -> Stack:
        """A bare name is of the same namespace."""
        stacks = self.project.stacks
        if found := stacks.get(name if "/" in name else f"{namespace or 'default'}/{name}"):
            return found
        known = [each.name if each.namespace == namespace else each.id for each in stacks.values()]
        elsewhere = [each.id for each in stacks.values() if each.name == name]
        hint = f'Did you mean "{elsewhere[0]}"?' if elsewhere else did_you_mean(name, known)
        raise failure("dependency", f'there is no stack "{name}" to depend on', at, hint)

    def is_ordered(self, stack: Stack) -> bool:
        """Whether it is of the project, and has a place in its order."""
        return stack.id in self.project.stacks and stack.id not in self._loops.get(None, self._find_loops)

    def require_readable(self) -> None:
        """Raises VarsmithError unless every stack's dependencies can be told, and so every stack's dependents."""
        specs = [each.spec for group in (self.project.stacks, self.project.layers) for each in group.values()]
        if not any(spec.depends_on or stack_sources(spec) for spec in specs):
            return
        for id, stack in self.project.stacks.items():
            try:
                self.links(id)
            except VarsmithError as cause:
                message = f"cannot tell what stack {stack.title} depends on"
                hint = "It may need what would be destroyed. Mend it, or pass --force."
                raise VarsmithError(*cause.problems, error("dependency", message, hint=hint)) from None

    def sound_links(self, id: str) -> Sequence[Link]:
        """A faulty stack has none: `require_sound` tells of it."""
        try:
            return self.links(id)
        except VarsmithError:
            return ()

    def before(self, node: Node) -> Sequence[Node]:
        return node.ids if isinstance(node, Link) else self.sound_links(node)

    def after(self, node: Node) -> Sequence[Node]:
        return self._followers.get(None, self._find_followers).get(node, ())

    def dependencies(self, stack: Stack) -> list[Stack]:
        """The direct ones."""
        return self._stacks(node for link in self.before(stack.id) for node in self.before(link))

    def upstream(self, stacks: Iterable[Stack]) -> list[Stack]:
        """These, and all that they depend on through any number of others."""
        return self._stacks(reached((stack.id for stack in stacks), self.before))

    def downstream(self, stacks: Iterable[Stack]) -> list[Stack]:
        """These, and all that depend on them through any number of others."""
        return self._stacks(reached((stack.id for stack in stacks), self.after))

    def _stacks(self, nodes: Iterable[Node]) -> list[Stack]:
        return [self.project.stacks[id] for id in sorted({node for node in nodes if isinstance(node, str)})]

    def _find_followers(self) -> dict[Node, list[Node]]:
        followers: dict[Node, list[Node]] = {}
        for node in reached(self.project.stacks, self.before):
            for earlier in self.before(node):
                followers.setdefault(earlier, []).append(node)
        return followers

    def _links_of(self, level: Level, stack: Stack) -> Iterator[Link]:
        spec = level.spec
        for source in stack_sources(spec):
            yield Link([self._id_of(source.stack or "", stack, level, source)], level, source)
        for entry in spec.depends_on if self.project.order.counts(level) else ():
            if isinstance(entry, str):
                link = Link([self._id_of(entry, stack, level, None)], level)
            elif entry.selector is None:
                link = Link([self._id_of(entry.stack or "", stack, level, None)], level, soak=entry.seconds)
            else:
                yield self._by_selector(entry, entry.selector, level, stack)
                continue
            if not (level.is_layer and link.ids[0] == stack.id):  # a layer for all may name one of them
                yield link

    def _id_of(self, name: str, stack: Stack, level: Level, source: OutputsSource | None) -> str:
        id = f"{stack.namespace or 'default'}/{name}"
        return id if id in self.project.stacks else self.named(name, stack.namespace, Link((), level, source).at).id

    def _by_selector(self, entry: Dependency, selector: Selector, level: Level, stack: Stack) -> Link:
        namespace = stack.namespace or "default"
        expressions = tuple((each.key, each.operator, *each.values) for each in selector.match_expressions)
        if entry.namespace_selector and not level.is_cluster:
            raise failure(
                "dependency", "only a ClusterVarLayer may look in other namespaces", entry.at("namespaceSelector")
            )
        scope = (level.name, entry.namespace_selector) if level.is_cluster else namespace
        key = (scope, frozenset(selector.match_labels.items()), expressions, entry.soak)

        def is_in_scope(other: str) -> bool:
            if level.is_cluster:
                from varsmith.model.manifest.cluster_layers import takes_namespace

                return takes_namespace(entry.namespace_selector, other, self.project.namespaces)
            return other == namespace

        def select() -> tuple[Link, frozenset[str]]:
            ids = [
                other.id
                for other in self._candidates(selector)
                if matches(selector, other.labels) and is_in_scope(other.namespace or "default")
            ]
            return Link(ids, level, soak=entry.seconds), frozenset(ids)

        link, members = self._selected.get(key, select)
        if not members:
            hint = "A misspelt label would let this stack go first."
            raise failure("dependency", "the selector in dependsOn matches no stack", entry.at("selector"), hint)
        if stack.id in members:
            return Link([id for id in link.ids if id != stack.id], level, soak=link.soak)
        return link

    def _candidates(self, selector: Selector) -> Iterable[Stack]:
        """The stacks with its rarest label, so that a selector for each stack does not cost their square."""
        if not selector.match_labels:
            return self.project.stacks.values()
        labelled = self._labelled.get(None, self._find_labelled)
        return min((labelled.get(label, []) for label in selector.match_labels.items()), key=len)

    def _find_labelled(self) -> dict[tuple[str, str], list[Stack]]:
        labelled: dict[tuple[str, str], list[Stack]] = {}
        for stack in self.project.stacks.values():
            for label in stack.labels.items():
                labelled.setdefault(label, []).append(stack)
        return labelled

    def _find_loops(self) -> dict[Node, Sequence[Node]]:
        """The loop that each node leads into, if any. Without recursion: a chain may be as long as the project."""
        loops: dict[Node, Sequence[Node]] = {}
        for start in self.project.stacks:
            path: dict[Node, Iterator[Node]] = {} if start in loops else {start: iter(self.before(start))}
            while path:
                node = next(reversed(path))
                earlier = next(path[node], None)
                if earlier is None:
                    loops[node] = ()
                    path.popitem()
                elif earlier in path or loops.get(earlier):
                    trail = list(path)
                    loops |= dict.fromkeys(trail, loops.get(earlier) or trail[trail.index(earlier) :])
                    break
                elif earlier not in loops:
                    path[earlier] = iter(self.before(earlier))
        return {node: loop for node, loop in loops.items() if loop}

    def _cycle(self, loop: Sequence[Node]) -> VarsmithError:
        """Told from its first name on, so that it reads the same for each of its stacks."""
        first = loop.index(min(node for node in loop if isinstance(node, str)))
        loop = [*loop[first:], *loop[:first]]
        titles = [self.project.stacks[node].title for node in loop if isinstance(node, str)]
        links = [node for node in loop if isinstance(node, Link)]
        steps = [
            f"{title} {'reads the outputs of' if link.source else 'depends on'} {following}: {link.at}"
            for title, link, following in zip(titles, links, [*titles[1:], titles[0]], strict=True)
        ]
        if len(titles) > _LONGEST_LOOP_SHOWN:
            titles, steps = [*titles[:_LONGEST_LOOP_SHOWN], "..."], steps[:_LONGEST_LOOP_SHOWN]
        message = f"stacks depend on each other in a cycle: {' -> '.join([*titles, titles[0]])}"
        return failure("cycle", message, links[0].at, "\n".join(steps))


def reached(starts: Iterable[Node], neighbours: Callable[[Node], Sequence[Node]]) -> list[Node]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for node in found:
        for other in neighbours(node):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def stack_sources(spec: LevelSpec) -> list[OutputsSource]:
    """The sources that read another stack's outputs."""
    return [source for source in spec.vars_from if isinstance(source, OutputsSource) and source.stack]


def has_links(levels: Sequence[Level]) -> bool:
    """Most stacks have none, and need no graph."""
    return any(level.spec.depends_on or (level.spec.vars_from and stack_sources(level.spec)) for level in levels)
