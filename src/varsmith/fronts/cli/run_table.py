"""The table that closes a `run` over many stacks, as text, JSON or Markdown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from varsmith.core.sync.run_orders import RunOutcome, RunResult
from varsmith.core.tasks.changes import Counts
from varsmith.core.tasks.listing import Goal
from varsmith.fronts.cli.output import columns, count, fenced, paint, printable
from varsmith.language.problems import Problem, grouped, problems_data

_HEADINGS = ("Stack", "Result", "Add", "Change", "Destroy", "Outputs", "Version")
_COLORS = {RunOutcome.FAILED: "red", RunOutcome.DECLINED: "yellow", RunOutcome.SKIPPED: "yellow"}
_LONGEST_NOTE = 100


def has_changes(results: Sequence[RunResult]) -> bool:
    return any(each.changes and each.changes.pending for each in results)


def problems_of(results: Sequence[RunResult]) -> list[Problem]:
    return [problem._replace(stack=each.stack.title) for each in results for problem in each.problems]


def table_text(results: Sequence[RunResult], goal: Goal) -> str:
    rows = [[*_cells(each), _shortened(_note(each))] for each in results]
    heading, *lines = columns([[*(name.upper() for name in _HEADINGS), ""], *rows])
    painted = [paint(line, _COLORS.get(each.outcome, "")) for line, each in zip(lines, results, strict=True)]
    is_success = all(each.outcome.is_success for each in results)
    summary = paint(_summary(results, goal), "green" if is_success else "red")
    return "\n".join([paint(heading, "bold"), *painted, "", summary])


def table_data(results: Sequence[RunResult], goal: Goal) -> dict[str, object]:
    """This shape is public: add keys, and change none."""

    def row(result: RunResult) -> dict[str, object]:
        counts = _counts(result)
        return {
            "name": result.stack.title,
            "outcome": result.outcome.value,
            **(counts._asdict() if counts else dict.fromkeys(Counts._fields)),
            "version": f"v{result.version}" if result.version else None,
            "mocks": list(result.mocks),
            "detail": result.detail,
            "problems": problems_data(problems_of([result])),
        }

    return {
        "goal": goal.value,
        "ok": all(each.outcome.is_success for each in results),
        "changes": has_changes(results),
        "totals": _totals(results)._asdict(),
        "stacks": list(map(row, results)),
    }


def table_markdown(results: Sequence[RunResult], goal: Goal, plans: Mapping[str, Sequence[str]]) -> str:
    """All of a user's text stands in code, where it cannot mention anyone or add markup."""
    rows = [[*_HEADINGS, "Note"], ["---", "---", *["--:"] * len(Counts._fields), "---", "---"]]
    for result in results:
        title, *cells = _cells(result)
        rows.append([_code(title), *cells, _code(_shortened(_note(result)))])
    blocks = [f"### Varsmith run {goal}", _summary(results, goal)]
    if results:
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    if problems := grouped(problems_of(results)):
        lines = [f"{problem.severity}: {problem} [{', '.join(stacks[:5])}]" for problem, stacks in problems.items()]
        blocks += ["#### Problems", fenced("text", lines)]
    for result in results:
        printed = "\n".join(plans.get(result.stack.title, ())).strip("\n")
        if printed and result.outcome is not RunOutcome.UNCHANGED:
            summary = f"<details><summary><code>{result.stack.title}</code></summary>"
            blocks += [summary, fenced("text", [printed]), "</details>"]
    return "\n\n".join(blocks)


def _counts(result: RunResult) -> Counts | None:
    return result.changes.counts if result.changes else None


def _totals(results: Sequence[RunResult]) -> Counts:
    """Of the stacks that succeeded."""
    counted = [_counts(each) or Counts() for each in results if each.outcome.is_success]
    return Counts(*map(sum, zip(*counted, strict=True)))


def _cells(result: RunResult) -> list[str]:
    counts = _counts(result)
    numbers = list(map(str, counts)) if counts else ["?" if result.changes else "-"] * len(Counts._fields)
    return [result.stack.title, result.outcome.value, *numbers, f"v{result.version}" if result.version else ""]


def _note(result: RunResult) -> str:
    mocks = f"with mocks for {', '.join(result.mocks)}" if result.mocks else ""
    return "; ".join(filter(None, [mocks, result.detail]))


def _shortened(note: str) -> str:
    return note if len(note) <= _LONGEST_NOTE else note[: _LONGEST_NOTE - 3] + "..."


def _code(text: str) -> str:
    plain = " ".join(printable(text).replace("`", "'").replace("\\", "/").replace("|", "\\|").split())
    return f"`{plain}`" if plain else ""


def _summary(results: Sequence[RunResult], goal: Goal) -> str:
    if not results:
        return "No stack was chosen."
    outcomes, totals = Counter(each.outcome for each in results), _totals(results)
    tally = ", ".join(f"{outcomes[outcome]} {outcome}" for outcome in RunOutcome if outcome in outcomes)
    verbs = ("to add", "to change", "to destroy") if goal is Goal.PLAN else ("added", "changed", "destroyed")
    amounts = ", ".join(f"{number} {verb}" for number, verb in zip(totals[:3], verbs, strict=True))
    return f"{count(len(results), 'stack')}: {tally}. Resources: {amounts}."
