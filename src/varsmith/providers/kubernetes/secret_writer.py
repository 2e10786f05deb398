"""Writing one stack's keys and claims to a Secret that others write too, by server-side apply."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy

from varsmith.core.ownership.actions import Action
from varsmith.core.ownership.claims import Claim, write_claims
from varsmith.core.targets.shared import Comparison
from varsmith.language.tuples import NamedTuple
from varsmith.providers.kubernetes.client import SECRET, Json, KubernetesClient
from varsmith.providers.kubernetes.secret_claims import MANAGER_PREFIX, annotation_of, claims_in, manager_of


class SecretBasis(NamedTuple):
    secret: Json | None  # as it was read; None if it does not exist
    encoded: Mapping[str, str]  # the keys that the stack wants, in base64
    comparison: Comparison

    @property
    def data(self) -> Mapping[str, str]:
        return data_of(self.secret)


class _Share(NamedTuple):
    """One stack's part of a Secret, by key."""

    data: dict[str, str]
    claims: dict[str, Claim]


def data_of(secret: Json | None) -> Mapping[str, str]:
    return (secret.get("data") or {}) if secret else {}


class SecretWriter(NamedTuple):
    client: KubernetesClient
    namespace: str
    name: str
    owner: str

    def write(self, basis: SecretBasis, fingerprint: str) -> None:
        """Fails with 409 if someone has written since the basis was read."""
        share = self._share_after(basis, fingerprint)
        metadata: Json = {"name": self.name}
        body: Json = {"metadata": metadata}
        # An empty map would be ours as a whole, and a later apply could take others' entries away with it.
        if share.data:
            body["data"] = share.data
        if share.claims:
            metadata["annotations"] = {annotation_of(self.owner): write_claims(share.claims)}
        if basis.secret:
            actions = {decision.key.name: decision.action for decision in basis.comparison.writes}
            metadata["resourceVersion"] = self._hand_over(basis.secret, actions, share)
            self.client.apply(SECRET, self.namespace, body, manager_of(self.owner))
        else:
            self.client.create(SECRET, self.namespace, body, manager_of(self.owner))

    def _share_after(self, basis: SecretBasis, fingerprint: str) -> _Share:
        ours = claims_in(basis.secret).get(annotation_of(self.owner), {}) if basis.secret else {}
        claims = {name: claim for name, claim in ours.items() if name in basis.data}
        data = {name: basis.data[name] for name in claims}
        wanted, found = basis.comparison.wanted, basis.comparison.found
        for decision in basis.comparison.writes:
            key, name = decision.key, decision.key.name
            if decision.action is Action.REKEY:
                claims[name] = found[key].existing.claim or claims[name]
            elif key in wanted:
                claims[name] = Claim(self.owner, fingerprint, wanted[key].digest)
                data[name] = basis.encoded[name]
            else:
                claims.pop(name, None)
                data.pop(name, None)
        return _Share(data, claims)

    def _hand_over(self, secret: Json, actions: Mapping[str, Action], share: _Share) -> str:
        """Does what an apply cannot: delete a key that others manage, keep one that we drop, or end another's claim.

        The new values go in the same write, so that no reader sees some keys gone and the rest still old.
        Returns the Secret's resourceVersion after that.
        """
        metadata, all_claims, our_annotation = secret["metadata"], claims_in(secret), annotation_of(self.owner)
        theirs = {name for annotation, claims in all_claims.items() if annotation != our_annotation for name in claims}
        leaving = {
            name for name, action in actions.items() if action in (Action.DELETE, Action.RELEASE) or name in theirs
        }
        if not leaving:
            return str(metadata["resourceVersion"])
        annotations = {
            annotation: write_claims({name: claim for name, claim in claims.items() if name not in leaving}) or None
            for annotation, claims in all_claims.items()
            if leaving & claims.keys()
        }
        deleted = {name: None for name in leaving if actions[name] is Action.DELETE}
        patch = {
            "metadata": {
                "resourceVersion": metadata["resourceVersion"],
                "managedFields": _without_keys(metadata.get("managedFields") or [], leaving),
                "annotations": annotations | {our_annotation: write_claims(share.claims) or None},
            },
            "data": deleted | share.data,
        }
        return str(self.client.patch(SECRET, self.namespace, self.name, patch)["metadata"]["resourceVersion"])


def _without_keys(managed_fields: list[Json], names: set[str]) -> list[Json]:
    """The Secret's field managers, once no stack manages these keys."""
    managers = deepcopy(managed_fields)
    for manager in managers:
        if manager["manager"].startswith(MANAGER_PREFIX):
            fields = manager.get("fieldsV1", {})
            managed = fields.pop("f:data", {})
            if kept := {field: each for field, each in managed.items() if field.removeprefix("f:") not in names}:
                fields["f:data"] = kept
    return managers
