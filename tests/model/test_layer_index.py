"""A stack finds its layers through an index, which must give what trying every selector would."""

import random

from varsmith.model.files.disk import DiskFiles
from varsmith.model.manifest import selectors
from varsmith.model.manifest.loading import load_project
from varsmith.model.manifest.schema import Requirement, Selector
from varsmith.model.manifest.selectors import SelectorIndex, matches
from varsmith.providers.catalog import KINDS

KEYS, VALUES = ["env", "ring", "team"], ["a", "b", ""]
HEAD = "apiVersion: varsmith.dev/v1alpha1\n"


def some_labels(chance):
    return {key: chance.choice(VALUES) for key in chance.sample(KEYS, chance.randint(0, 3))}


def some_selector(chance):
    operators = chance.choices(["In", "NotIn", "Exists", "DoesNotExist"], k=chance.randint(0, 2))
    expressions = [
        Requirement(key=chance.choice(KEYS), operator=each, values=chance.sample(VALUES, chance.randint(0, 2)))
        for each in operators
    ]
    return Selector(match_labels=some_labels(chance), match_expressions=expressions)


def test_the_index_finds_exactly_the_selectors_that_match():
    chance = random.Random(1)
    written = {f"s{number}": some_selector(chance) for number in range(300)}
    index = SelectorIndex(written)
    for _ in range(100):
        labels = some_labels(chance)
        expected = sorted(name for name, selector in written.items() if matches(selector, labels))
        assert expected
        assert index.matching(labels) == expected


def test_a_label_that_all_share_does_not_make_all_candidates(monkeypatch):
    index = SelectorIndex(
        {f"s{number}": Selector(match_labels={"env": "prod", "app": str(number)}) for number in range(100)}
    )
    tried = []
    monkeypatch.setattr(selectors, "matches", lambda selector, labels: tried.append(selector) or True)
    assert index.matching({"env": "prod", "app": "7"}) == ["s7"]
    assert len(tried) == 1


def project_of(folder, *documents):
    (folder / "varsmith.yaml").write_text("---\n".join(f"{HEAD}{each}\n" for each in documents))
    return load_project(DiskFiles(), [folder], KINDS)


def layers_of(project, name):
    return [(level.name, level.priority) for level in project.levels(project.stack(name)) if level.is_layer]


def test_each_namespace_sees_its_own_layers_over_the_common_ones(tmp_path):
    project = project_of(
        tmp_path,
        "kind: VarLayer\nmetadata: {name: base}\nspec: {selector: {}, priority: 1}",
        "kind: VarLayer\nmetadata: {name: base, namespace: a}\nspec: {selector: {}, priority: 2}",
        "kind: VarLayer\nmetadata: {name: base, namespace: b}\nspec: {priority: 3}",
        *(f"kind: VarStack\nmetadata: {{name: in-{each}, namespace: {each}}}" for each in "abc"),
    )
    assert [layers_of(project, f"in-{each}") for each in "abc"] == [[("base", 2)], [], [("base", 1)]]


def test_a_copy_of_a_project_with_other_layers_does_not_use_the_first_ones(tmp_path):
    layer = "kind: VarLayer\nmetadata: {name: base}\nspec: {selector: {}}"
    project = project_of(tmp_path, layer, "kind: VarStack\nmetadata: {name: app}")
    assert layers_of(project, "app") == [("base", 0)]
    assert layers_of(project._replace(layers={}), "app") == []
    assert layers_of(project, "app") == [("base", 0)]
