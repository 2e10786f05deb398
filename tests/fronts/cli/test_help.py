"""The first minute: the list of commands, the two applies, and failures that are called by their names."""

import re

import pytest

from tests.servers.programs import require
from tests.support import stack, variables
from varsmith.fronts.cli.commands import COMMANDS

FILE = [{"file": {"path": "out.tfvars"}}]


def help_of(work, *words):
    with pytest.raises(SystemExit) as ended:
        work.run(*words)
    assert ended.value.code == 0
    return work.capfd.readouterr().out


@pytest.mark.parametrize("words", [[], ["--help"], ["-h"], ["help"]])
def test_each_command_is_in_one_group(work, words):
    text = help_of(work, *words)
    groups = re.findall(r"(?m)^\S.*:\n((?:  (?!varsmith ).*\n)+)", text)
    listed = [line.split()[0] for group in groups for line in group.splitlines()]
    assert len(groups) > 5
    assert sorted(listed) == sorted(COMMANDS), "fronts/cli/overview.py gives each command its group"
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize(
    ("command", "other"), [("apply", "run STACK apply"), ("plan", "run STACK plan"), ("run", "apply")]
)
def test_a_commands_help_names_its_namesake(work, command, other):
    assert f"`varsmith {other}`" in help_of(work, command, "--help")
    assert help_of(work, "help", command) == help_of(work, command, "--help")


def test_each_apply_ends_by_naming_the_other(work):
    require("tofu")
    work.write("m/main.tf", variables(size="default = 1"))
    work.manifests(stack("app", module="m", vars={"size": 2}, targets=FILE))
    assert work.apply().err.endswith("To change resources, use `varsmith run app apply`.\n")
    assert work.apply().err == ""
    assert work.run("run", "app", "apply", "--auto-approve").err.endswith("use `varsmith apply app`.\n")
    assert "varsmith apply" not in work.run("run", "app", "plan").text


def test_neither_names_an_apply_that_has_nothing_to_do(work):
    require("tofu")
    work.write("m/main.tf", variables(size="default = 1"))
    work.manifests(stack("values", vars={"size": 2}, targets=FILE), stack("local", module="m"))
    assert work.apply("values").err == ""
    assert "varsmith apply" not in work.run("run", "local", "apply", "--auto-approve").text


@pytest.mark.parametrize(
    ("spec", "heading"),
    [
        ({"vars": {"size": "big"}}, "failed its check"),
        ({}, "failed its check"),
        ({"vars": {"size": 1}, "varsFrom": [{"kind": "File", "path": "absent.tfvars"}]}, "cannot be planned"),
        ({"varsFrom": [{"kind": "File", "path": "absent.tfvars"}]}, "cannot be planned"),
        ({"vars": {"size": 1}, "module": "absent"}, "cannot be planned"),
    ],
)
def test_only_faulty_values_fail_a_check(work, spec, heading):
    work.write("m/main.tf", variables(size="type = number"))
    work.manifests(stack(**{"module": "m", "targets": FILE} | spec))
    assert work.run("plan", code=1).out.startswith(f"app: {heading}\n")


def test_the_wrong_key_fails_no_check(work):
    work.write("m/main.tf", variables(token="sensitive = true"))
    work.manifests(stack(module="m", vars={"token": "hunter2"}))
    work.apply()
    work.setenv(VARSMITH_KEY="another-key-that-is-long-enough")
    assert work.run("plan", code=1).out.startswith("app: cannot be planned\n")


@pytest.mark.parametrize("line", ["plan", "apply", "promote app v1", "release app", "rekey", "run app plan"])
def test_what_cannot_work_offline_says_why(work, line):
    name = line.split()[0]
    for words in ([*line.split(), "--offline"], ["--offline", *line.split()]):
        err = work.run(*words, code=1).err
        assert f"`varsmith {name}` cannot work offline: " in err
        assert "check --offline" in err
    assert "--offline" not in help_of(work, name, "--help")
