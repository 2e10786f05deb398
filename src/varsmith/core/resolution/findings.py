"""Conversion findings as problems. The keys of a sensitive map are as secret as its values."""

from __future__ import annotations

from varsmith.core.resolution.offers import Offer
from varsmith.language.hcl.write import write_value
from varsmith.language.problems import Problem, closest, error, warning
from varsmith.language.values.convert import Finding, Path
from varsmith.language.values.types import ANY, Type
from varsmith.language.values.value import format_path
from varsmith.model.module.model import Variable


def describe_finding(finding: Finding, variable: Variable, offer: Offer, *, sensitive: bool) -> Problem:
    path = _masked_path(variable, finding.path) if sensitive else format_path(variable.name, finding.path)
    value = finding.value
    excerpt = None if sensitive else value.entry
    if finding.kind == "type":
        hint = f'"{variable.name}" is declared at {variable.where}.'
        return error("type", f"{path} {finding.detail}", value.where, hint, excerpt)
    if finding.kind == "unquoted":
        hint = "Quote it."
        if value.spelling and not sensitive:
            hint = f'Quote it, as "{value.spelling}", or write {value.text} if that is what you mean.'
        return error("unquoted", f"{path} {finding.detail}", value.where, hint, excerpt)
    if finding.kind == "leading-zeros":
        hint = "If they matter, quote the value and declare the variable a string."
        return warning(
            "leading-zeros", f"{path} is read as a number, and loses its leading zeros", value.where, hint, excerpt
        )
    members = {member.name: member for member in finding.holder.members}
    meant = closest(str(finding.path[-1]), members)
    hint = f'Did you mean "{meant}"? Terraform would drop this value' if meant else "Terraform would drop this value"
    if meant and (default := members[meant].default) and not sensitive:
        hint += f" and use the default, {write_value(default)}"
    # A shared object may rightly hold attributes that only other modules declare.
    report = warning if offer.foreign or (offer.shared and not meant) else error
    message = f'{path} is not an attribute of variable "{variable.name}"'
    return report("unknown-attribute", message, value.key or value.where, f"{hint}.", excerpt)


def _masked_path(variable: Variable, path: Path) -> str:
    text, current = variable.name, variable.type or ANY
    for step in path:
        members: dict[str | int, Type] = {each.name or index: each.type for index, each in enumerate(current.members)}
        text = format_path(text, [step]) if step in members or isinstance(step, int) else f"{text}[...]"
        current = members.get(step) or current.element or ANY
    return text
