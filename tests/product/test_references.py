"""docs/problems.md and docs/commands.md say what the code has: all of it, and nothing else."""

import argparse
import re

import pytest

from tests.product.problem_codes import CodeFinder
from tests.support import REPOSITORY
from varsmith.core.sync.plans import FAILED_CHECKS
from varsmith.fronts.cli.commands import COMMANDS
from varsmith.fronts.cli.overview import GROUPS

NEVER_SHOWN = {"not-known"}  # a rule's verdict, which becomes the note `not-checked`


def tables(page):
    """By heading, the rows that start with code, each as its cells."""
    sections = re.findall(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", (REPOSITORY / "docs" / page).read_text())
    return {
        heading: [
            [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in text.splitlines()
            if line.startswith("| `")
        ]
        for heading, text in sections
    }


@pytest.fixture(scope="module")
def found():
    source = REPOSITORY / "src"
    names = {path: ".".join(path.relative_to(source).with_suffix("").parts) for path in source.rglob("*.py")}
    return CodeFinder({name: path.read_text() for path, name in names.items()})


@pytest.fixture(scope="module")
def listed():
    return [(code.strip("`"), *rest) for rows in tables("problems.md").values() for code, *rest in rows]


def test_every_code_can_be_traced(found):
    assert found.unclear == [], "write each problem's code as a literal, or hand on another problem's"


def test_the_page_lists_each_code_once(found, listed):
    codes = [code for code, *_ in listed]
    assert sorted(found.severities.keys() - NEVER_SHOWN - set(codes)) == [], "add these to docs/problems.md"
    assert sorted(set(codes) - found.severities.keys()) == [], "the code no longer has these"
    assert len(codes) == len(set(codes))


def test_each_code_has_its_severities_a_meaning_and_a_remedy(found, listed):
    """The page may give more, as some commands raise or lower a problem's severity."""
    for code, severities, meaning, remedy in listed:
        assert found.severities.get(code, set()) <= set(severities.split(", ")) <= {"error", "warning", "note"}, code
        assert meaning, code
        assert remedy, code


def test_the_first_table_holds_the_failed_checks():
    first = next(iter(tables("problems.md").values()))
    assert {code.strip("`") for code, *_ in first} == FAILED_CHECKS


CARRIERS = """
class Problem:
    severity: str
    code: str
def error(code: str, message): return Problem("error", code)
def warning(code: str, message): return Problem("warning", code)
SHARED = "a"
"""


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("error('a', 'b')", {"a"}),
        ("error(message='b', code='a')", {"a"}),
        ("Problem('note', 'a')", {"a"}),
        ("error(SHARED, '')", {"a"}),
        ("from base import error as fail\nfail('a', '')", {"a"}),
        ("def f(x):\n code = 'a' if x else 'b'\n error(code, '')", {"a", "b"}),
        ("def f(x):\n report = error if x else warning\n report('a', '')", {"a"}),
        ("def f(x, code: str = 'a'): error(code, '')\nf(1, 'b')", {"a", "b"}),
        ("class A:\n code = 'a'\n def f(self, code: str): error(code or self.code, '')\nA().f('b')", {"a", "b"}),
        ("def f(x): x._replace(code='a'); error(x.code, '')", {"a"}),
        ("def f(x): error(f'no-{x}', '')", None),
        ("def f(kind): error(kind, '')", None),
        ("def f(kinds):\n for code in kinds: error(code, '')", None),
        ("def f(words): error(*words)", None),
        ("partial(error, 'a')", None),
    ],
)
def test_the_finder_finds_a_code_or_says_that_it_cannot(text, codes):
    finder = CodeFinder({"base": CARRIERS, "user": f"from base import SHARED, Problem, error, warning\n{text}"})
    assert (None if finder.unclear else set(finder.severities)) == codes


def options_in(cell):
    """Each option with its choices, where the cell gives some."""
    spans = re.findall(r"`(--?[a-zA-Z][-a-z]*)(?: ([^`]*))?`", cell)
    return {name: set(value.split("|")) if value.islower() else set() for name, value in spans}


def test_the_reference_groups_the_commands_as_help_does():
    reference = tables("commands.md")
    for title, names in GROUPS.items():
        rows = reference[title.partition(" (")[0]]
        assert [re.match(r"`([-a-z]+)", usage)[1] for usage, *_ in rows] == list(names)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_gives_a_command_exactly_its_options(name):
    reference = tables("commands.md")
    rows = [row for title in GROUPS for row in reference[title.partition(" (")[0]]]
    (own,) = [options for usage, _, options in rows if re.match(rf"`{name}[ `]", usage)]
    documented = options_in(own)
    for options, _, takers in reference["Shared options"]:
        named = takers.removeprefix("All but ").split(", ")
        assert set(named) <= COMMANDS.keys()
        if (name in named) != takers.startswith("All but "):
            documented |= options_in(options)

    parser = argparse.ArgumentParser()
    actions = [add(parser) for add in COMMANDS[name].flags]
    shown = [action for action in actions if action.help != argparse.SUPPRESS]
    assert documented == {option: set(action.choices or ()) for action in shown for option in action.option_strings}
