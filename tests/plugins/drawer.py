"""Plug-ins that keep their values in this process, with switches for each way in which one can go wrong."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import ClassVar, Literal

from varsmith.plugins import (
    Action,
    Change,
    Entry,
    FilePath,
    KeyValueTarget,
    Mode,
    Part,
    Plugin,
    Proposal,
    Provider,
    Reading,
    SharedSpec,
    SourceSpec,
    Target,
    TargetSpec,
    ValueFrom,
    failure,
    from_plain,
)

DRAWERS = defaultdict(dict)  # by name, each of entries by name
CALLS = Counter()
FLAWS = set()


class Retries(Part):
    times: int = 1


class DrawerSource(SourceSpec):
    local_fields: ClassVar = ("log",)
    name: str
    retries: Retries | None = None
    token_from: ValueFrom | None = None
    log: FilePath | None = None


class SafeSource(DrawerSource, kw_only=True):
    sensitive: bool = True


class DrawerSpec(SharedSpec):
    local_fields: ClassVar = ("log",)
    name: str
    mode: Literal["open", "write-only"] = "open"
    token_from: ValueFrom | None = None
    log: FilePath | None = None


class DrawerTarget(KeyValueTarget):
    def __init__(self, spec, assignment, tools):
        super().__init__(f"drawer {spec.name}", assignment, tools)
        self.spec, self.held = spec, DRAWERS[spec.name]

    def entries(self):
        if self.spec.name == "broken" and "hides-failures" not in FLAWS:
            raise failure("service", "the drawer is stuck")
        hides = self.spec.mode == "write-only"
        return {name: replace(each, text=None) if hides else each for name, each in self.held.items()}

    def put(self, name, entry, before):
        if self.spec.name == "crashing":
            raise ValueError(entry.text)
        if self.spec.name == "refusing":
            raise failure("service", f"bad value {entry.text}")
        text = self.held[name].text if entry.text is None else entry.text
        self.held[name] = Entry(
            text.strip() if "trims" in FLAWS else text,
            "" if "drops-claims" in FLAWS else entry.claim,
            entry.sensitive,
        )

    def delete(self, name, before):
        del self.held[name]


class DrawerProvider(Provider):
    def __init__(self, ports):
        super().__init__(ports)
        CALLS["start"] += 1
        self.cleanup.callback(CALLS.update, ["close"])

    def read(self, spec, namespace):
        self.ask(spec)
        CALLS["read"] += 1
        if spec.name == "crashing":
            raise KeyError(DRAWERS[spec.name]["token"].text)
        if spec.name == "broken":
            raise failure("not-found" if "hides-failures" in FLAWS else "service", "the drawer is stuck")
        if not (held := DRAWERS[spec.name]):
            raise failure("not-found", "the drawer is empty", spec.at("name"))
        names = list(held)[:100] if "one-page" in FLAWS else held
        return Reading(f"drawer {spec.name}", {name: from_plain(held[name].text) for name in names}, text=True)

    def open_target(self, assignment, tools):
        self.ask(assignment.entry.spec)
        return DrawerTarget(assignment.entry.spec, assignment, tools)

    def ask(self, spec):
        if "never-asks" not in FLAWS:
            self.ports.access.permit_host("drawer.invalid", spec.at())


class BellSpec(TargetSpec):
    pass


class BellTarget(Target[None]):
    """Not shared: it rings once for each version, and keeps the last in its notes."""

    def propose(self, notes, *, fresh):
        is_due = self.mode is Mode.DELIVER and notes.get("rung") != self.delivery.digest
        return Proposal(None, notes, [Change(Action.NOTIFY, "the bell", "target")] if is_due else [])

    def apply(self, proposal, journal):
        CALLS[f"ring {self.delivery.content.values['size'].value.text}"] += 1
        journal.notes["rung"] = self.delivery.digest
        journal.wrote(proposal.changes[0])


class BellProvider(Provider):
    def open_target(self, assignment, tools):
        return BellTarget("the bell", assignment, tools)


class OddSource(SourceSpec):
    ratio: float = 1.0


SOURCE, SAFE, TARGET = (Plugin(spec, DrawerProvider) for spec in (DrawerSource, SafeSource, DrawerSpec))
BELL = Plugin(BellSpec, BellProvider)
ODD = Plugin(OddSource, DrawerProvider)
