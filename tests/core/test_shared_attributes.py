"""Modules that share a var file may each declare only the attributes that they need."""

import pytest

from tests.support import stack, variables

WIDE = "type = map(object({ size = number, disk = optional(object({ gb = optional(number) })) }))"
NARROW = "type = map(object({ size = number }))"


@pytest.fixture
def modules(work):
    work.write("components/wide/main.tf", variables(zones=WIDE))
    work.write("components/narrow/main.tf", variables(zones=NARROW))
    work.write("environments/prod/prod.tfvars", "zones = { a = { size = 1, disk = { gb = 2 } } }\n")


def project(work, **wide):
    source = {"kind": "File", "path": "environments/prod/prod.tfvars"}
    narrow = stack("narrow", module="components/narrow", varsFrom=[source], targets=[{"file": {"path": "n.tfvars"}}])
    work.manifests(narrow, stack("wide", module="components/wide", **{"varsFrom": [source]} | wide))


def findings(work, *words):
    problems = work.run("check", "--format", "json", *words, code=None).json["problems"]
    return sorted((each["severity"], each["message"].split()[0]) for each in problems)


def test_what_another_module_declares_is_no_finding_with_or_without_a_manifest(work, modules):
    assert findings(work) == []
    project(work)
    assert findings(work, "narrow") == []
    work.apply("narrow")
    assert "disk" not in (work / "n.tfvars").read_text()


def test_what_none_declares_is_an_error_at_any_depth(work, modules):
    work.write("environments/prod/prod.tfvars", "zones = { a = { size = 1, tier = 1, disk = { tb = 2 } } }\n")
    assert findings(work) == [("error", "zones.a.disk.tb"), ("error", "zones.a.tier")]


def test_a_module_that_does_not_take_the_file_excuses_nothing(work, modules):
    project(work, varsFrom=[])
    assert findings(work, "narrow") == [("error", "zones.a.disk")]


@pytest.mark.parametrize("text", ["variable {", variables(zones="type = list(string)"), variables(other="default = 1")])
def test_nor_does_one_that_is_broken_or_has_no_use_for_the_value(work, modules, text):
    project(work)
    work.write("components/wide/main.tf", text)
    assert "is not an attribute" in work.run("check", "narrow", code=1).text
