"""Plans as Terraform's users expect to read them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from varsmith.core.ownership.actions import Action
from varsmith.core.sync.plans import Plan, StackPlan
from varsmith.core.targets.changes import ITSELF, Change
from varsmith.core.targets.delivery import Purpose
from varsmith.core.versions.content import SHORT
from varsmith.fronts.cli.output import count, fenced, paint, printable
from varsmith.language.hcl.write import write_key, write_value
from varsmith.language.problems import grouped, has_errors
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import MASKED, Value

_SIGNS = {
    **dict.fromkeys((Action.CREATE, Action.ATTACH, Action.START), "+"),
    **dict.fromkeys((Action.DELETE, Action.DETACH), "-"),
    **dict.fromkeys((Action.KEEP, Action.CONFLICT, Action.FOREIGN), "!"),
    Action.REPLACE: "-/+",
    Action.RELEASE: "<",
    Action.UNVERIFIED: "?",
}
_COLORS = {"+": "green", "-": "red", "~": "yellow", "-/+": "red", "!": "red", "?": "dim", "<": "cyan"}
_NOTES = {
    Action.REVERT: "revert",
    Action.ADOPT: "adopt",
    Action.REPLACE: "replace",
    Action.RELEASE: "release: it stays, and is no longer ours",
    Action.KEEP: "keep",
    Action.CONFLICT: "conflict",
    Action.FOREIGN: "claimed under another key",
    Action.UNVERIFIED: "unverified: --rewrite-secrets writes it again",
}
_ONE_LINE = 60


class Line(NamedTuple):
    depth: int
    sign: str
    text: str
    note: str = ""


def change_lines(changes: Sequence[Change], depth: int, *, reveal: bool) -> Iterator[Line]:
    for change in map(Change.shown, changes):
        sign = _SIGNS.get(change.action, "~")
        before, after = change.before, change.after
        if change.category == ITSELF:
            yield Line(depth, sign, f"{change.action} {change.name}", change.reason)
            continue
        name = f"env {change.name}" if change.category == "env" else change.name
        what = ": ".join(filter(None, [_NOTES.get(change.action), change.reason]))
        note = "; ".join(filter(None, [what, after.origin if after and change.writes else ""]))
        old = None if before is None or (change.hides_before and not reveal) else before.value
        new = None if after is None or (after.sensitive and not reveal) else after.value
        if change.action is Action.KEEP:
            lines = _whole(depth, sign, f"{name} = ", old)
        elif change.action in (Action.CREATE, Action.UNVERIFIED) or after is None:
            lines = _whole(depth, sign, f"{name} = ", new if after else old)
        elif old and new and not old.same(new):
            lines = list(_difference(depth, sign, f"{name} = ", old, new))
        elif new and not old:
            lines = _whole(depth, sign, f"{name} = {MASKED} -> ", new)
        else:
            lines = _whole(depth, sign, f"{name} = ", new)
        yield lines[0]._replace(note=note)
        yield from lines[1:]


def _whole(depth: int, sign: str, label: str, value: Value | None) -> list[Line]:
    text = MASKED if value is None else write_value(value)
    first, *rest = (write_value(value, "") if value and len(text) > _ONE_LINE else text).split("\n")
    return [Line(depth, sign, label + first), *(Line(depth, " ", line) for line in rest)]


def _difference(depth: int, sign: str, label: str, old: Value, new: Value) -> Iterator[Line]:
    before, after = old.data, new.data
    kept = 0
    if isinstance(before, dict) and isinstance(after, dict):
        yield Line(depth, sign, label + "{")
        for key in sorted(before.keys() | after.keys()):
            inner = f"{write_key(key)} = "
            if key not in before or key not in after:
                yield from _whole(depth + 1, "+" if key in after else "-", inner, after.get(key) or before[key])
            elif before[key].same(after[key]):
                kept += 1
            else:
                yield from _difference(depth + 1, "~", inner, before[key], after[key])
    elif isinstance(before, list) and isinstance(after, list):
        yield Line(depth, sign, label + "[")
        matcher = SequenceMatcher(None, [item.identity() for item in before], [item.identity() for item in after])
        for operation, start, end, new_start, new_end in matcher.get_opcodes():
            gone, added = before[start:end], after[new_start:new_end]
            if operation == "equal":
                kept += len(gone)
            elif len(gone) == len(added):
                yield from (
                    line for pair in zip(gone, added, strict=True) for line in _difference(depth + 1, "~", "", *pair)
                )
            else:
                yield from (line for item in gone for line in _whole(depth + 1, "-", "", item))
                yield from (line for item in added for line in _whole(depth + 1, "+", "", item))
    else:
        yield Line(depth, sign, f"{label}{write_value(old)} -> {write_value(new)}")
        return
    if kept:
        yield Line(depth + 1, " ", f"# {kept} unchanged")
    yield Line(depth, " ", "}" if isinstance(before, dict) else "]")


def heading(plan: StackPlan) -> str:
    if plan.unknowns:
        return "planned again once its values are known"
    if plan.delivery is None:
        if plan.suspended:
            return "suspended"
        return "failed its check" if plan.failed_check else "cannot be planned"
    if plan.releases:
        return f"release by {plan.stack.owner}"
    text = f"v{plan.number} ({'new, ' if plan.is_new else ''}{plan.digest[:SHORT]})"
    if plan.active_number and plan.changes_version:
        text = f"v{plan.active_number} -> {text}"
    if plan.stack.spec.pin and plan.delivery.intent.purpose is Purpose.APPLY:
        text += ", pinned"
    return f"{text}, once it is no longer suspended" if plan.suspended else text


def stack_lines(plan: StackPlan, *, reveal: bool) -> list[Line]:
    lines = [Line(1, "~", f"{name} = ({reason})") for name, reason in plan.unknowns.items()]
    if plan.delivery and plan.pending:
        # The version's own changes, as far as no target tells of them.
        told = {change.name.removeprefix("TF_VAR_") for target in plan.targets for change in target.changes}
        untold = [change for change in plan.delivery.changes if change.name.removeprefix("TF_VAR_") not in told]
        lines += change_lines(untold if plan.active_digest or not plan.targets else [], 1, reveal=reveal)
    for target in plan.targets:
        if target.changes or target.failed:
            note = "leaving" if target.leaving else ""
            lines.append(Line(1, "", target.id, "cannot be applied" if target.failed else note))
            lines += change_lines(target.changes, 2, reveal=reveal)
    return lines


def as_text(lines: Sequence[Line]) -> list[str]:
    texts = []
    for line in lines:
        sign = paint(line.sign, _COLORS.get(line.sign, "")) + " " if line.sign else ""
        note = paint(printable(f"   # {line.note}"), "dim") if line.note else ""
        texts.append("  " * line.depth + sign + printable(line.text) + note)
    return texts


def summary(plan: Plan) -> str:
    changing = [stack for stack in plan.stacks if stack.pending]
    failing = sum(stack.failed for stack in plan.stacks)
    failed = f" {count(failing, 'stack')} cannot be applied in full." if failing else ""
    if has_errors(plan.own_problems):
        failed += " Nothing can be applied until every manifest can be read."
    if not changing:
        return failed.strip() or f"No changes. (Plan {plan.digest})"
    changes = [change for stack in changing for target in stack.targets if target.pending for change in target.changes]
    changes += [
        change for stack in changing if stack.delivery and not stack.targets for change in stack.delivery.changes
    ]
    signs = Counter(_SIGNS.get(change.action, "~") for change in changes if change.writes and change.category != ITSELF)
    parts = [f"{signs['+']} to add", f"{signs['~'] + signs['-/+']} to change", f"{signs['-']} to delete"]
    parts += [f"{signs['<']} to release"] if signs["<"] else []
    if unknown := sum(len(stack.unknowns) for stack in changing):
        parts.append(f"{unknown} not known yet")
    kept = sum(_keeps_its_value(change.shown()) for change in changes if change.action is Action.ADOPT)
    adopted = f" {count(kept, 'variable')} will only be adopted, with no change of value." if kept else ""
    return f"Plan {plan.digest}: {', '.join(parts)}, in {count(len(changing), 'stack')}.{adopted}{failed}"


def _keeps_its_value(change: Change) -> bool:
    """Never said of a masked value, since that would tell what it equals."""
    if change.hides_before or not (change.before and change.after):
        return False
    return change.before.value.same(change.after.value)


def _worth_showing(plan: Plan, reveal: bool) -> Iterator[tuple[StackPlan, list[Line]]]:
    for stack in plan.stacks:
        lines = stack_lines(stack, reveal=reveal)
        if lines or stack.pending or stack.failed or stack.suspended:
            yield stack, lines


def plan_text(plan: Plan, *, reveal: bool) -> str:
    blocks = [
        "\n".join([f"{paint(stack.stack.title, 'bold')}: {heading(stack)}", *as_text(lines)])
        for stack, lines in _worth_showing(plan, reveal)
    ]
    return "\n\n".join([*blocks, summary(plan)])


def plan_markdown(plan: Plan, *, reveal: bool) -> str:
    """All of a user's text stands in code, where it cannot mention anyone or add markup."""
    blocks = ["### Varsmith plan", summary(plan)]
    for stack, lines in _worth_showing(plan, reveal):
        blocks.append(f"#### `{stack.stack.title}`: {heading(stack)}")
        if lines:
            # The diff language colors a line by its first character.
            rows = [
                line.sign.replace("~", "!").ljust(1)
                + "  " * line.depth
                + line.text
                + (f"   # {line.note}" if line.note else "")
                for line in lines
            ]
            blocks.append(fenced("diff", rows))
    if problems := grouped(plan.problems):
        rows = [f"{problem.severity}: {problem} [{', '.join(stacks[:5])}]" for problem, stacks in problems.items()]
        blocks += ["#### Problems", fenced("text", rows)]
    return "\n\n".join(blocks)
