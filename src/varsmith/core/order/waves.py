"""`--waves`: stacks in groups by a label, each of which must succeed before the next begins."""

from __future__ import annotations

from collections.abc import Sequence

from varsmith.core.order.graph import Graph
from varsmith.language.problems import did_you_mean, failure
from varsmith.model.manifest.project import Stack

Waves = dict[str, list[Stack]]  # by name, in order


def split_stacks(stacks: Sequence[Stack], order: str) -> Waves:
    """`order` is LABEL=VALUE,VALUE,... Stacks that match none of the values go last."""
    label, _, listed = (part.strip() for part in order.partition("="))
    values = [value.strip() for value in listed.split(",")]
    if not label or not all(values) or len(set(values)) < len(values):
        raise failure("usage", f'cannot read --waves "{order}"', hint="It looks like: ring=canary,staging,prod")
    waves = {f"{label}={value}": [each for each in stacks if each.labels.get(label) == value] for value in values}
    if not any(waves.values()):
        raise failure("usage", f"no stack is in any of the waves {order}", hint="Check the label's name.")
    unmatched = {each.labels.get(label, "") for each in stacks} - set(values)
    for value, (name, members) in zip(values, waves.items(), strict=True):
        # A wave may rightly be empty, but a misspelt canary would send production first.
        if not members and (hint := did_you_mean(value, unmatched)):
            raise failure("usage", f"no stack has {name}", hint=hint)
    return waves | {"the rest": [each for each in stacks if each.labels.get(label) not in values]}


def require_in_order(waves: Waves, graph: Graph) -> None:
    """Refuses waves that would start a stack before one that it depends on."""
    later = {stack.id: name for name, members in waves.items() for stack in members}
    for name, members in waves.items():
        for stack in members:
            del later[stack.id]
        for needed in graph.upstream(members) if later else ():
            if needed.id in later:
                message = f"wave {name} depends on stack {needed.title}, whose wave comes later: {later[needed.id]}"
                raise failure("usage", message, hint="Put that wave first, or apply that stack beforehand.")
