"""The patterns of a set's `paths`."""

import pytest

from varsmith.language.problems import VarsmithError
from varsmith.model.files.disk import DiskFiles
from varsmith.model.sets import patterns
from varsmith.model.sets.combinations import every_combination, exclusions

FILES = ("e/net/dev.tfvars", "e/net/prod.tfvars", "e/net/.old.tfvars", "e/dev/dev.tfvars", "e/.git/x.tfvars", "e/a-b-c")


def matches(work, text, files=None):
    for name in FILES:
        work.write(name, "")
    found = patterns.find_matches(patterns.parse_pattern(text), work.folder, files or DiskFiles())
    return [" ".join(match.labels.values()) for match in found]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("e/{part}/{env}.tfvars", ["dev dev", "net dev", "net prod"]),
        ("./e/{env}/{env}.tfvars", ["dev"]),
        ("e/{part}", ["a-b-c", "dev", "net"]),
        ("e/{part}/", ["dev", "net"]),
        ("e/{part}/prod.tfvars", ["net"]),
        ("e/{first}-{second}", ["a-b c"]),
        ("e/n*/{env}.tfvars", ["dev", "prod"]),
        ("e/net/.{env}.tfvars", ["old"]),
        ("e/net/../dev/{env}.tfvars", ["dev"]),
        ("absent/{env}", []),
        ("e/a-b-c/{env}", []),
    ],
)
def test_captures(work, text, labels):
    assert matches(work, text) == labels


@pytest.mark.parametrize("text", ["", "e/{env", "e/{}", "e/{a}{b}", "e/**/x", "{a}-{b}-{c}-{d}-{e}", "e/{a b}"])
def test_a_malformed_pattern_is_refused(text):
    with pytest.raises(VarsmithError):
        patterns.parse_pattern(text)


def test_a_folder_that_cannot_be_listed_is_not_an_empty_one(work):
    class Locked(DiskFiles):
        def entries(self, folder, *endings):
            if folder.name == "net":
                raise PermissionError(13, "Permission denied")
            return super().entries(folder, *endings)

    with pytest.raises(VarsmithError, match="cannot read e/net: Permission denied"):
        matches(work, "e/{part}/{env}.tfvars", Locked())


def test_too_many_matches_are_refused(work, monkeypatch):
    monkeypatch.setattr(patterns, "MAX_STACKS", 2)
    with pytest.raises(VarsmithError, match="matches more than 2 paths"):
        matches(work, "e/{part}/{env}.tfvars")


def test_exclusions_name_as_few_labels_as_they_can():
    offered = list(every_combination({"part": ["a", "b"], "env": ["dev", "prod", "common"]}))
    wanted = [each for each in offered if each["env"] != "common" and each != {"part": "b", "env": "dev"}]
    assert exclusions(wanted, offered) == [{"env": "common"}, {"env": "dev", "part": "b"}]
