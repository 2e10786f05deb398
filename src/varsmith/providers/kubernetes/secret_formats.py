"""A version's values as the keys of a Secret, in each of the formats."""

from __future__ import annotations

import base64
import re

from varsmith.core.resolution.offers import Tier
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.content import Item
from varsmith.language.formats.generated import write_var_file
from varsmith.language.hcl.write import write_argument
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.providers.kubernetes.schema import SecretSpec

_KEY = re.compile(r"(?!\.\Z|\.\.)[-._a-zA-Z0-9]{1,253}\Z")


class SecretKey(NamedTuple):
    name: str
    item: Item
    text: str | None  # None if the format cannot spell the value

    @property
    def encoded(self) -> str:
        return base64.b64encode((self.text or "").encode()).decode()

    @property
    def fault(self) -> str | None:
        """Why a Secret cannot carry it."""
        if self.text is None:
            return f"{self.item.value.noun} does not survive as text"
        return None if _KEY.match(self.name) else "its name is no Secret key"


def secret_keys(spec: SecretSpec, delivery: Delivery) -> list[SecretKey]:
    if spec.format == "env":
        return _environment_keys(delivery)
    items = delivery.content.routed(Tier.MANIFEST, Tier.VARIABLES)
    if spec.format == "keys":
        return [SecretKey(name, item, item.value.text) for name, item in items.items()]
    values = {name: item.value for name, item in items.items()}
    whole = Item(Value(values)).as_sensitive(any(item.sensitive for item in items.values()))
    return [SecretKey(spec.key, whole, write_var_file(values, as_json=True))]


def _environment_keys(delivery: Delivery) -> list[SecretKey]:
    keys = {name: SecretKey(name, item, item.value.text) for name, item in delivery.content.env.items()}
    for variable, item in delivery.content.routed(Tier.MANIFEST).items():
        name = f"TF_VAR_{variable}"
        keys[name] = SecretKey(name, item, write_argument(item.value, delivery.evaluation.declared_type(variable)))
    return list(keys.values())
