"""Layers that stand for variable sets. A run gets their values from the set, so a workspace holds no copy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from varsmith.core.ownership.rule import Key
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.versions.content import Item
from varsmith.language.places import NOWHERE
from varsmith.language.problems import Problem, warning
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.project import STACK_PRIORITY
from varsmith.model.manifest.schema import LayerSpec
from varsmith.providers.hcp.client import HcpClient
from varsmith.providers.hcp.objects import RemoteVariable, Workspace
from varsmith.providers.hcp.values import encode, remote_value


class _Winner(NamedTuple):
    offer: Offer
    layer: LayerSpec


class SetLayers:
    def __init__(self, evaluation: Evaluation, client: HcpClient, workspace: Workspace) -> None:
        self._evaluation, self._client, self._workspace = evaluation, client, workspace
        self._layers = {
            level.label: level.spec
            for level in evaluation.levels
            if isinstance(level.spec, LayerSpec) and level.spec.variable_set is not None
        }

    @property
    def exist(self) -> bool:
        return bool(self._layers)

    def layer_of(self, offer: Offer) -> LayerSpec | None:
        if not self._layers:
            return None
        # A stored version's value has its first supplier further down in its origin.
        suppliers = offer.origin.split(", ") if self._evaluation.pinned else [offer.supplier]
        return next((self._layers[each] for each in suppliers if each in self._layers), None)

    @cached_property
    def winners(self) -> dict[Key, _Winner]:
        """The variables that are left to the sets."""
        if not self._layers:
            return {}
        offers = {Key("env", name): offer for name, offer in self._evaluation.environment.items()}
        for name, resolved in self._evaluation.local.items():
            if resolved.winner and resolved.winner.tier is Tier.MANIFEST:
                offers[Key("terraform", name)] = resolved.winner
        return {key: _Winner(offer, layer) for key, offer in offers.items() if (layer := self.layer_of(offer))}

    def spares(self, key: Key) -> bool:
        """Whether a variable of the workspace must stay as it is, although the stack does not want it there.

        A priority set only hides it. And one that moves into another set goes once that set has the value, not before.
        """
        winner = self.winners.get(key)
        return winner is not None and (winner.layer.priority > STACK_PRIORITY or not self._is_in_set(key, winner))

    def problems(self) -> Iterator[Problem]:
        """Where runs do not get what the layers say."""
        for key, winner in self.winners.items():
            name = winner.layer.variable_set
            if name not in self._held:
                message = f"variable set {name} does not apply to the workspace, so runs get none of its layer's values"
                hint = "Attach the set, or keep the stack from taking this layer."
                yield warning("set-layer", message, winner.layer.at("variableSet"), hint)
            elif not self._is_in_set(key, winner):
                message = f'variable set {name} does not hold this value of "{key.name}", so runs do not get it yet'
                hint = "Apply the stack that delivers the layer to the set."
                problem = warning("set-layer", message, winner.offer.where, hint)
                # An edit that awaits its apply is no fault, but a pin that does not hold is one.
                yield problem if self._evaluation.pinned else problem._replace(severity="note")

    @cached_property
    def _held(self) -> dict[str | None, dict[Key, RemoteVariable]]:
        """By the set's name. Another stack may be writing there, and a plan must not change before it is applied."""
        named = {layer.variable_set for layer in self._layers.values()}
        held: dict[str | None, dict[Key, RemoteVariable]] = {}
        for variable_set in self._client.sets_of(self._workspace):
            if variable_set.name in named:
                listed = self._client.variables_as_first_read(variable_set)
                held.setdefault(variable_set.name, {}).update({Key(each.category, each.key): each for each in listed})
        return held

    def _is_in_set(self, key: Key, winner: _Winner) -> bool:
        there = self._held.get(winner.layer.variable_set, {}).get(key)
        if there is None or there.sensitive:
            return there is not None
        resolved = self._evaluation.local.get(key.name) if key.category == "terraform" else None
        forms = [winner.offer.value, resolved.value if resolved else None]  # as written, and as the module's type
        return any(_is_held_by(value, there) for value in forms if value is not None)


def _is_held_by(value: Value, there: RemoteVariable) -> bool:
    if value.first_unknown():
        return False
    return there.value == encode(Item(value))[0] or remote_value(there, NOWHERE).same(value)
