"""The values of a new Coder version. Coder carries forward whatever is left out, so defaults are sent too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from varsmith.core.ownership.actions import Action
from varsmith.core.resolution.offers import Decoding, Offer, Tier
from varsmith.core.resolution.variable import Resolved
from varsmith.core.targets.changes import Change
from varsmith.core.targets.delivery import Delivery
from varsmith.core.versions.content import Item
from varsmith.language.problems import Problem, error, warning
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.providers.coder.client import REDACTED
from varsmith.providers.coder.replies import Variable
from varsmith.providers.coder.text import coder_text

_MARK_IT = "Add sensitive = true there."


class Sent(NamedTuple):
    item: Item
    text: str


class CoderValues(NamedTuple):
    held: Mapping[str, Variable]  # by the active version
    sent: Mapping[str, Sent]
    changes: Sequence[Change]
    problems: Sequence[Problem]

    @property
    def secrets(self) -> list[Value]:
        return [each.item.value for each in self.sent.values() if each.item.sensitive]

    def turned_back(self, older: list[Variable], version: str) -> list[Problem]:
        """An older version comes back whole, with the values that only Coder held at the time."""
        names = []
        for then in older:
            now = self.held.get(then["name"], then)
            if then["name"] not in self.sent and (then.get("sensitive") or then["value"] != now["value"]):
                names.append(then["name"])
        if not names:
            return []
        message = f"version {version} brings back its own {', '.join(names)}, which only Coder holds"
        hint = "A value that was set in Coder since then is undone. To keep it, put it in the stack."
        return [warning("coder-carried", message, hint=hint)]


def coder_values(delivery: Delivery, active: list[Variable]) -> CoderValues:
    held = {each["name"]: each for each in active}
    sent, problems = {}, []
    for name, resolved in delivery.evaluation.local.items():
        variable = resolved.variable
        if resolved.value is not None:
            outcome = _to_send(resolved, resolved.value, delivery.content.values.get(name), is_held=name in held)
            if isinstance(outcome, Sent):
                sent[name] = outcome
            else:
                problems.append(outcome)
        if variable.sensitive:
            continue
        if name in sent and sent[name].item.sensitive:
            message = f'"{name}" is sensitive, but Coder would show it, since the module does not mark it'
            problems.append(error("coder-value", message, variable.where, _MARK_IT))
        elif name not in sent and name in held and held[name].get("sensitive"):
            message = f'Coder would show the secret that it holds for "{name}": the module no longer marks it'
            problems.append(error("coder-value", message, variable.where, _MARK_IT))
    return CoderValues(held, sent, list(_changes(delivery, held, sent)), problems)


def _to_send(resolved: Resolved, value: Value, item: Item | None, *, is_held: bool) -> Sent | Problem:
    """A problem says why it is left out. `item` is None for the module's default."""
    name, variable = resolved.name, resolved.variable
    declared = variable.type
    if item is None:
        item = Item(value.as_sensitive(resolved.sensitive), "module default")
        if declared is None and not value.null:
            declared = value.type  # as Coder treats such a default
    text = coder_text(value, declared)
    defaults_to_null = variable.default is not None and variable.default.null
    if text is None and value.null and defaults_to_null:
        outcome = "keeps the last value" if is_held else "takes the variable as required"
        message = f'Coder cannot set "{name}" to its default of null, and {outcome}'
        return warning("coder-null", message, variable.where, "Give it another default.")
    if text is None:
        why = "is null" if value.null else "is a collection, and the variable has no type"
    elif text == REDACTED:
        why = "is Coder's own mask"
    elif text == "" and (variable.default is None or defaults_to_null):
        why = "is empty, and the variable has no default"
    else:
        return Sent(item, text)
    return error("coder-value", f'Coder cannot take the value of "{name}": it {why}', value.where)


def _changes(delivery: Delivery, held: Mapping[str, Variable], sent: Mapping[str, Sent]) -> Iterator[Change]:
    changed = {change.name for change in delivery.changes if change.category == "terraform"}
    for name, (item, text) in sent.items():
        there = held.get(name)
        if there is None:
            yield Change(Action.CREATE, name, after=item)
        elif there.get("sensitive"):
            if name in changed:  # Coder does not give it out, so only our own history can tell
                yield Change(Action.UPDATE, name, after=item)
        elif there["value"] != text:
            offer = Offer(name, Value(there["value"]), "", Tier.REMOTE, decoding=Decoding.ENGINE)
            before = delivery.evaluation.local[name].value_from([offer]) or offer.value
            if not before.same(item.value):
                yield Change(Action.UPDATE, name, before=Item(before), after=item)
