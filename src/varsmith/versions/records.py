"""What stores keep. These structs are the stored format: add optional fields, and change none."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any, Literal

from msgspec import Struct

FORMAT = 1
# How a value reaches Terraform: from a manifest, as a TF_VAR_ in `variables`, or from the module's own tfvars.
Route = Literal["manifest", "variables", "module-file"]


class Record(Struct, kw_only=True, omit_defaults=True):
    pass


class StoredValue(Record):
    json: str | None = None  # the value, unless it is sensitive
    sealed: str | None = None
    digest: str | None = None  # keyed; tells whether a secret changed without opening it
    route: Route = "manifest"
    origin: str = ""
    description: str = ""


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


class Event(Record):
    time: str
    who: str
    action: str  # apply, promote, rollback, release, backup, or run and its goal
    outcome: str = "succeeded"
    version: int | None = None
    digest: str | None = None
    commit: str | None = None
    detail: str = ""
    writes: list[str] = []  # each as "TARGET: ACTION NAME"
    replaced: dict[str, StoredValue] = {}  # what an adoption or a deletion was about to destroy


class TargetRecord(Record):
    spec: dict[str, Any]  # enough to find the target again once the manifest has dropped it
    namespace: str | None = None
    notes: dict[str, Any] = {}  # the target's own


class State(Record):
    active: str | None = None  # the digest last delivered to every target
    failed: str | None = None  # the digest of a later delivery that did not get that far
    planned: str | None = None  # the digest of a later version that a target has planned, and awaits approval for
    writes: list[str] = []  # those of a delivery that has yet to end
    commit: str | None = None
    key: str | None = None  # the fingerprint of the key that sealed the active version
    pin: str | None = None
    deletes: bool = False  # deletionPolicy, remembered for when the stack is gone
    reads_cluster: bool = False
    targets: dict[str, TargetRecord] = {}


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
