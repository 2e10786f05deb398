"""The picture of the stacks' dependencies."""

import re

from tests.fronts.report.reading import focused
from tests.support import layer, stack

# Each edge as the stacks of the boxes that its two ends touch, and whether it is drawn solid.
EDGES = """() => [...document.querySelectorAll(".edge :first-child")].map((path) => {
  const part = path.closest(".part"), origin = part.getBoundingClientRect();
  const names = ({ x, y }) => [...part.querySelectorAll(".box")].find((box) => {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    const [across, down] = [x + origin.left, y + origin.top];
    return across > left - 10 && across < right + 10 && down > top && down < bottom;
  }).querySelectorAll(".node");
  const ends = [0, path.getTotalLength()].map((at) => [...names(path.getPointAtLength(at))]);
  const texts = ends.map((nodes) => nodes.map((node) => node.dataset.stack ?? node.textContent).join(" "));
  return texts.join(getComputedStyle(path).strokeDasharray === "none" ? " => " : " -> ");
}).sort()"""


def test_the_example_platform(platform, show):
    page = show()
    page.click("#show-graph")
    assert page.evaluate(EDGES) == [
        "cluster-dev => app-dev",
        "cluster-prod => app-prod",
        "network-dev => cluster-dev",
        "network-prod => cluster-prod",
    ]
    page.click("[data-stack=cluster-dev]")
    told = " ".join(page.inner_text("#detail").split())
    assert re.search(r"waiting .* Depends on network-dev Needed by app-dev", told, re.IGNORECASE)
    page.reload()
    assert page.locator(".edge.chosen").count() == 2
    page.keyboard.press("Escape")
    assert focused(page) == "…cluster-dev"
    page.fill("#search", "app-prod")
    assert page.locator(".node:not(.faint)").all_text_contents() == ["…app-prod"]
    assert page.locator(".node").count() == 3

    page = show("app-dev")
    page.click("#show-graph")
    assert page.evaluate(EDGES) == ["cluster-devnot in this report => app-dev"]


def test_each_stack_has_its_state(work, show):
    def write(size):
        later = stack("later", dependsOn=["first"], values={"size": size})
        work.manifests(stack("first", values={"size": 1}), later, stack("alone", suspend=True))

    write(1)
    work.apply()
    write(2)
    page = show()
    page.click("#show-graph")
    assert page.locator(".node").all_text_contents() == ["✓first", "↑later", "‖alone"]
    assert page.evaluate(EDGES) == ["first -> later"]


def test_rings_cost_their_sum_in_edges(work, show):
    rollout = layer(
        "rollout",
        selector={"matchLabels": {"ring": "prod"}},
        dependsOn=[{"selector": {"matchLabels": {"ring": "canary"}}}],
    )
    stacks = [stack(f"{ring}-{n:03}", {"ring": ring}) for ring in ("canary", "prod") for n in range(150)]
    work.manifests(rollout, *stacks)
    page = show()
    page.click("#show-graph")
    assert (page.locator(".node").count(), page.locator(".edge").count()) == (300, 1)

    for number, each in enumerate(stacks):  # now no two have the same neighbours
        each["spec"]["dependsOn"] = [f"base-{number}"]
    work.manifests(rollout, *stacks, *(stack(f"base-{number}") for number in range(300)))
    page = show()
    page.click("#show-graph")
    assert page.locator(".edge").count() == 900  # and not 150 times 150; 300 of them are in lanes
    page.click("[data-stack=prod-000]")
    assert "and 101 more" in page.inner_text("#detail")


def test_an_edge_passes_beside_the_stacks_in_a_column_that_it_crosses(work, show):
    work.manifests(
        stack("a"), stack("b", dependsOn=["a"]), stack("c", dependsOn=["b"]), stack("d", dependsOn=["a", "c"])
    )
    page = show()
    page.click("#show-graph")
    assert page.evaluate(EDGES) == [" -> ", " -> d", "a -> ", "a -> b", "b -> c", "c -> d"]
    page.click("[data-stack=d]")
    assert page.locator("#detail .names div").all_text_contents() == ["a", "c"]
    assert page.locator(".edge.chosen").count() == 4


def test_a_cycle_is_drawn(work, show):
    work.manifests(stack("a", dependsOn=["b"]), stack("b", dependsOn=["a"]), stack("c", dependsOn=["absent"]))
    page = show()
    page.click("#show-graph")
    assert sorted(page.locator(".node").all_text_contents()) == ["✕a", "✕b", "✕c"]
    assert page.evaluate(EDGES) == ["a -> b", "b -> a"]
