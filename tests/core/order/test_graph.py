"""Dependencies as the manifests state them, and the order in which stacks are taken. No engine runs."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chains import LINK, link, reads, write_state
from tests.support import layer, stack
from varsmith.core.order.graph import Graph
from varsmith.core.order.schedule import Schedule, Work
from varsmith.core.ports.clock import Clock
from varsmith.model.manifest.project import Project, Stack
from varsmith.model.manifest.schema import StackSpec


def graph_of(dependencies):
    stacks = [Stack(name, None, {}, StackSpec(depends_on=list(needed))) for name, needed in dependencies.items()]
    return Graph(Project(None, stacks={each.id: each for each in stacks}))


def depends(work):
    return {each["name"]: each["dependsOn"] for each in work.run("list", "--format", "json").json["stacks"]}


@st.composite
def fleets(draw):
    names = draw(st.permutations([f"s{number}" for number in range(draw(st.integers(1, 9)))]))
    needs = {
        name: draw(st.sets(st.sampled_from(names[:index]))) if index else set() for index, name in enumerate(names)
    }
    return needs, draw(st.sets(st.sampled_from(names))), draw(st.sets(st.sampled_from(names)))


@given(fleets(), st.booleans(), st.integers(1, 3))
def test_a_walk_keeps_the_order_and_skips_only_what_waits_for_a_failure(fleet, reverse, parallelism):
    needs, chosen, failing = fleet

    def above(name):
        return set().union(*({each} | above(each) for each in needs[name]))

    def waits_for(name):
        return {other for other in chosen if (name in above(other) if reverse else other in above(name))}

    graph, ended, skipped, too_early = graph_of(needs), [], {}, []

    def do(stack):
        too_early.extend(waits_for(stack.name) - set(ended))
        ended.append(stack.name)
        return stack.name not in failing

    stacks = [graph.project.stack(name) for name in sorted(chosen)]
    work = Work(do, lambda stack, cause: skipped.update({stack.name: cause.name}))
    Schedule(graph, stacks, reverse=reverse).walk(work, parallelism, Clock())
    assert not too_early
    assert set(skipped) == {name for name in chosen if waits_for(name) & failing}
    assert sorted(ended) == sorted(chosen - set(skipped))
    assert all(cause in failing & waits_for(name) for name, cause in skipped.items())


def test_stacks_run_side_by_side_and_a_cancelled_walk_starts_nothing_new():
    graph, clock, together = graph_of(dict.fromkeys("abcde", ())), Clock(), threading.Barrier(2, timeout=30)
    started, skipped = [], []

    def do(stack):
        started.append(stack.name)
        together.wait()
        clock.cancelled.set()
        return True

    Schedule(graph, graph.project.select()).walk(Work(do, lambda stack, cause: skipped.append(cause)), 2, clock)
    assert (len(started), skipped) == (2, [None] * 3)


def test_a_chain_may_be_far_deeper_than_pythons_stack():
    graph = graph_of({f"s{number}": [f"s{number + 1}"] if number < 5000 else [] for number in range(5001)})
    first = graph.project.stack("s0")
    graph.require_sound(first)
    assert [each.name for each in Schedule(graph, [first, graph.project.stack("s5000")]).in_order] == ["s5000", "s0"]


def test_names_selectors_and_outputs_add_up_over_layers(work):
    work.write("link/main.tf", LINK)
    canary = {"selector": {"matchLabels": {"ring": "canary"}}, "soak": "10m"}
    work.manifests(
        layer("all", selector={}, dependsOn=["base"]),
        layer("prod", selector={"matchLabels": {"ring": "prod"}}, dependsOn=[canary, "dns-${label.region}"]),
        *map(link, ["base", "dns-eu"]),
        link("canary", labels={"ring": "canary"}),
        link("end", "canary", labels={"ring": "prod", "region": "eu"}),
    )
    assert depends(work) == {"base": [], "canary": ["base"], "dns-eu": ["base"], "end": ["base", "canary", "dns-eu"]}
    dot = work.run("list", "end", "--format", "dot").out
    assert '"canary" -> "end" [label="soak 600 s"];' in dot
    assert '"base" -> "end" [style=dashed];' in dot
    assert work.run("list", "canary", "--format", "mermaid").out.splitlines() == [
        "flowchart LR",
        '  s0["canary"]',
        '  s1["base"]',
        "  s1 -.-> s0",
    ]


@pytest.mark.parametrize(
    "words", [["check"], ["plan"], ["apply", "--auto-approve"], ["list"], ["run", "--all", "plan"], ["resolve", "d"]]
)
def test_a_cycle_is_an_error_that_shows_the_loop(work, words):
    work.write("link/main.tf", LINK)
    work.manifests(link("b", "c"), link("c", dependsOn=["a"]), link("a", "b"), link("d", "b"))
    printed = work.run(*words, code=1).err
    assert printed.count("in a cycle: a -> b -> c -> a") == 1
    assert "c depends on a: varsmith.yaml:" in printed


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ({"dependsOn": ["netwrk"]}, 'Did you mean "network"?'),
        ({"varsFrom": [reads("netwrk")]}, 'there is no stack "netwrk"'),
        ({"dependsOn": ["far"]}, 'Did you mean "north/far"?'),
        ({"dependsOn": ["app"]}, "app -> app"),
        ({"dependsOn": [{"selector": {"matchLabels": {"ring": "none"}}}]}, "matches no stack"),
        ({"dependsOn": [{"stack": "network", "soak": "soon"}]}, '"soak" is not valid'),
        ({"dependsOn": [{"soak": "1m"}]}, "needs exactly one of stack, selector"),
        ({"dependsOn": [["network"]]}, "must be text"),
        ({"varsFrom": [{"kind": "Outputs", "module": ".", "mock": {"a": 1}}]}, '"mock" is for'),
        ({"varsFrom": [reads("network")]}, "network has no module"),
    ],
)
def test_a_faulty_dependency_is_named_with_its_place(work, spec, told):
    work.manifests(stack("network"), stack("far", namespace="north"), stack("app", **spec))
    printed = work.run("check", code=1).err
    assert told in printed
    assert "varsmith.yaml:" in printed


def test_affected_reaches_downstream_with_the_reason(work):
    work.write("link/main.tf", LINK)
    others = [link("b", "a"), link("c", dependsOn=["b"]), link("d")]
    work.manifests(link("a"), *others)
    work.commit()
    work.manifests(link("a", word="new"), *others)
    lines = work.run("affected", "--since", "HEAD").out.splitlines()
    assert [line.split(maxsplit=1) for line in lines] == [["a", "word"], ["b", "depends on a"], ["c", "depends on b"]]
    (row,) = work.run("affected", "c", "--since", "HEAD", "--format", "json").json["include"]
    assert (row["stack"], row["reason"], row["upstream"]) == ("c", "upstream", ["b"])


@pytest.mark.parametrize("ignored", ["", "terraform.tfstate*"])
def test_a_state_that_git_does_not_hold_affects_nothing(work, ignored):
    work.write("link/main.tf", LINK)
    work.write(".gitignore", ignored)
    work.manifests(link("a"), link("b", "a"))
    work.commit()
    write_state(work, "a", said="applied since")
    assert work.run("affected", "--since", "HEAD").out == ""
