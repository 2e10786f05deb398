"""etcd as a source and a target: one key for each variable, under a prefix."""

from collections.abc import Mapping
from typing import Annotated, Any

from varsmith.plugins import (
    Assignment,
    Entry,
    KeyValueTarget,
    Plugin,
    Provider,
    Reading,
    SharedSpec,
    SourceSpec,
    Target,
    TargetTools,
    ValueFrom,
    doc,
    failure,
    from_plain,
)
from varsmith_etcd.client import Etcd

Address = Annotated[str, doc("etcd's URL, with no path.", r"^https?://[-\w.]+(:\d{1,5})?$")]
Prefix = Annotated[str, doc("What each key starts with, such as /apps/shop/.", r"^/(\S+/)?$")]
CLAIMS = "varsmith-claims:"  # no prefix starts like this, so nobody reads a claim as a value


class EtcdSource(SourceSpec):
    address: Address
    prefix: Prefix
    token_from: ValueFrom | None = None


class EtcdSpec(SharedSpec):
    address: Address
    prefix: Prefix
    token_from: ValueFrom | None = None


class EtcdTarget(KeyValueTarget):
    def __init__(self, etcd: Etcd, spec: EtcdSpec, assignment: Assignment, tools: TargetTools) -> None:
        super().__init__(f"etcd {etcd.host}{spec.prefix}", assignment, tools)
        self._etcd, self._prefix = etcd, spec.prefix

    def entries(self) -> Mapping[str, Entry]:
        values, claims = self._etcd.under(self._prefix, CLAIMS + self._prefix)
        entries = {}
        for name, value in values.items():
            claim = claims.get(name)
            # A claim that is older than the key was on one that someone has since deleted.
            held = claim.text if claim and claim.revision >= value.created else ""
            entries[name] = Entry(value.text, held, revision=value.revision)
        return entries

    def put(self, name: str, entry: Entry, before: Entry | None) -> None:
        key = self._prefix + name
        self._etcd.change(key, before.revision if before else 0, {key: entry.text, CLAIMS + key: entry.claim or None})

    def delete(self, name: str, before: Entry) -> None:
        key = self._prefix + name
        self._etcd.change(key, before.revision, {key: None, CLAIMS + key: None})


class EtcdProvider(Provider):
    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, EtcdSource)
        etcd = self._connect(spec, namespace)
        label = f"etcd {etcd.host}{spec.prefix}"
        (found,) = etcd.under(spec.prefix)
        if not found:
            raise failure("not-found", f"{label} holds no keys", spec.at("prefix"))
        return Reading(label, {name: from_plain(each.text) for name, each in found.items()}, text=True)

    def open_target(self, assignment: Assignment, tools: TargetTools) -> Target[Any]:
        spec = assignment.entry.spec
        assert isinstance(spec, EtcdSpec)
        return EtcdTarget(self._connect(spec, assignment.delivery.stack.namespace), spec, assignment, tools)

    def _connect(self, spec: EtcdSource | EtcdSpec, namespace: str | None) -> Etcd:
        scheme, _, host = spec.address.lower().partition("://")
        self.ports.access.permit_host(host, spec.at("address"))
        if scheme == "http" and host.partition(":")[0] not in ("localhost", "127.0.0.1"):
            raise failure("address", "plain http is for loopback only", spec.at("address"))
        token = self.ports.texts.token(spec.token_from, namespace) if spec.token_from else None
        return Etcd(spec.address, host, token)


SOURCE = Plugin(EtcdSource, EtcdProvider)
TARGET = Plugin(EtcdSpec, EtcdProvider)
