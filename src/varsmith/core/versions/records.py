"""What stores keep. These structs are the stored format: add optional fields, and change none."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from varsmith.core.resolution.offers import Tier

FORMAT = 1


class Record(Struct, kw_only=True, omit_defaults=True):
    pass


class StoredValue(Record):
    json: str | None = None  # the value, unless it is sensitive
    sealed: str | None = None
    digest: str | None = None  # keyed; tells whether a secret changed without opening it
    route: Tier = Tier.MANIFEST  # how it reaches Terraform
    origin: str = ""
    description: str = ""

    @property
    def key(self) -> str | None:
        """The fingerprint of the key that sealed it."""
        return self.sealed.partition(":")[0] if self.sealed else None


class Version(Record):
    number: int
    digest: str
    created: str
    module: str = ""  # the digest of its files
    module_commit: str | None = None
    files: dict[str, str] = {}  # a few digits of each one's digest, to name those that change; none for a huge module
    values: dict[str, StoredValue] = {}
    env: dict[str, StoredValue] = {}

    @property
    def name(self) -> str:
        return f"v{self.number}"

    @property
    def keys(self) -> set[str]:
        """The fingerprints of the keys that its secrets are under."""
        return {each.key for each in (*self.values.values(), *self.env.values()) if each.key}


class Cause(Record):
    """An object of a cluster whose change led to an event, or a source outside it."""

    kind: str  # Kubernetes' own, or "source"
    name: str
    namespace: str | None = None
    manager: str | None = None  # the field manager that made the change, where Kubernetes tells
    deleted: bool = False
    variables: list[str] = []  # the keys of the event's `changed` that it accounts for


class Event(Record):
    time: str
    who: str
    action: str  # apply, promote, rollback, release, backup, rekey, or run and its goal
    outcome: str = "succeeded"
    version: int | None = None
    digest: str | None = None
    commit: str | None = None
    dirty: bool = False  # the checkout had changes that the commit lacks
    detail: str = ""
    errors: list[str] = []  # of a failed delivery, each as "TARGET: MESSAGE"
    writes: list[str] = []  # each as "TARGET: ACTION NAME"
    partial: list[str] = []  # the flags, such as -target, that made a run something other than its version
    plan: str | None = None  # the id of the saved plan that a run applied
    replaced: dict[str, StoredValue] = {}  # what an adoption or a deletion was about to destroy
    # The first release wrote none of the rest, and drops it where it rewrites an event.
    labels: dict[str, str] | None = None  # the stack's
    previous: int | None = None  # the version that the stack held before
    changed: dict[str, str] | None = None  # by name, or env.NAME: create, update or delete
    module_changed: bool = False
    causes: list[Cause] = []


class TargetRecord(Record):
    spec: dict[str, Any]  # enough to find the target again once the manifest has dropped it
    namespace: str | None = None
    notes: dict[str, Any] = {}  # the target's own


class State(Record):
    active: str | None = None  # the digest last delivered to every target
    failed: str | None = None  # the digest of a later delivery that did not get that far
    planned: str | None = None  # the digest of a later version that a target has planned, and awaits approval for
    writes: list[str] = []  # those of a delivery that has yet to end
    running: Event | None = None  # what to log if the run in progress never ends
    commit: str | None = None
    dirty: bool = False
    key: str | None = None  # the fingerprint of the key that the stack's secrets were last applied under
    # A version keeps its digest for ever. After `rekey`, this finds it by the start of its content's digest.
    aliases: dict[str, int] = {}
    pin: str | None = None
    deletes: bool = False  # deletionPolicy, remembered for when the stack is gone
    reads_cluster: bool = False
    targets: dict[str, TargetRecord] = {}
    inputs: str = ""  # the witness's note of what the last event's version was made of
