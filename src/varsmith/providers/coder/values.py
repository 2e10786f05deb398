"""The values of a new Coder version. Coder carries forward whatever is left out, so defaults are sent too."""

from __future__ import annotations

from varsmith.core.resolution.offers import Offer
from varsmith.core.resolution.variable import Resolved
from varsmith.core.targets.changes import Change
from varsmith.core.targets.target import Delivery
from varsmith.core.versions.content import Item
from varsmith.language.problems import Problem, error, warning
from varsmith.language.values.value import Value
from varsmith.providers.coder.client import REDACTED
from varsmith.providers.coder.replies import Variable
from varsmith.providers.coder.text import coder_text

_MARK_IT = "Add sensitive = true there."


class CoderValues:
    def __init__(self, delivery: Delivery, active: list[Variable]) -> None:
        self.delivery = delivery
        self.held = {each["name"]: each for each in active}
        self.sent: dict[str, tuple[Item, str]] = {}
        self.problems: list[Problem] = []
        for resolved in delivery.evaluation.local.values():
            if resolved.value is not None:
                self._add(resolved, resolved.value)
            if resolved.name not in self.sent:
                self._check_carried(resolved)

    @property
    def secrets(self) -> list[Value]:
        return [item.value for item, _ in self.sent.values() if item.sensitive]

    def _add(self, resolved: Resolved, value: Value) -> None:
        name, variable = resolved.name, resolved.variable
        item = self.delivery.content.values.get(name)
        declared = variable.type
        if item is None:
            item = Item(value, resolved.sensitive, "module default")
            if declared is None and value.data is not None:
                declared = value.type  # as Coder treats such a default
        text = coder_text(value, declared)
        has_default = variable.default is not None and variable.default.data is not None
        if text is None and value.data is None and variable.default is not None and not has_default:
            outcome = "keeps the last value" if name in self.held else "takes the variable as required"
            message = f'Coder cannot set "{name}" to its default of null, and {outcome}'
            self.problems.append(warning("coder-null", message, variable.where, "Give it another default."))
        elif text is None or text == REDACTED or (text == "" and not has_default):
            no_text = "is null" if value.data is None else "is a collection, and the variable has no type"
            why = {None: no_text, REDACTED: "is Coder's own mask", "": "is empty, and the variable has no default"}[
                text
            ]
            self.problems.append(
                error("coder-value", f'Coder cannot take the value of "{name}": it {why}', value.where)
            )
        else:
            self.sent[name] = (item, text)
            if item.sensitive and not variable.sensitive:
                message = f'"{name}" is sensitive, but Coder would show it, since the module does not mark it'
                self.problems.append(error("coder-value", message, variable.where, _MARK_IT))

    def _check_carried(self, resolved: Resolved) -> None:
        held = self.held.get(resolved.name)
        if held and held.get("sensitive") and not resolved.variable.sensitive:
            message = f'Coder would show the secret that it holds for "{resolved.name}": the module no longer marks it'
            self.problems.append(error("coder-value", message, resolved.variable.where, _MARK_IT))

    def turned_back(self, older: list[Variable], version: str) -> list[Problem]:
        """An older version comes back whole, with the values that only Coder held at the time."""
        names = [
            each["name"]
            for each in older
            if each["name"] not in self.sent
            and (each.get("sensitive") or each["value"] != self.held.get(each["name"], each)["value"])
        ]
        message = f"version {version} brings back its own {', '.join(names)}, which only Coder holds"
        hint = "A value that was set in Coder since then is undone. To keep it, put it in the stack."
        return [warning("coder-carried", message, hint=hint)] if names else []

    def changes(self) -> list[Change]:
        rotated = {change.name for change in self.delivery.changes if change.category == "terraform"}
        changes = []
        for name, (item, text) in self.sent.items():
            held = self.held.get(name)
            if held is None:
                changes.append(Change("create", name, after=item))
            elif held.get("sensitive"):
                changes += [Change("update", name, after=item)] if name in rotated else []
            elif held["value"] != text:
                offer = Offer(name, Value(held["value"]), "", "remote", decoding="engine")
                before = self.delivery.evaluation.local[name].value_from([offer]) or offer.value
                changes += [] if before.same(item.value) else [Change("update", name, before=Item(before), after=item)]
        return changes
