"""`report --html`, as real Firefox shows it."""

import os
import re
import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.servers.browser import firefox
from tests.servers.hcp import HcpServer
from tests.support import REPOSITORY, layer, secret, stack, variables

# The grid as {stack: {column: text}}.
GRID = """() => {
  const [head, ...rows] = document.querySelector("#grid").rows;
  const names = [...head.cells].map((cell) => cell.firstChild.textContent);
  const texts = (row) => Object.fromEntries([...row.cells].map((cell, at) => [names[at], cell.textContent]).slice(1));
  return Object.fromEntries(rows.map((row) => [row.cells[0].textContent, texts(row)]));
}"""
# The color of each text on the page, with the one behind it.
COLORS = """() => [...document.body.querySelectorAll("*")]
  .filter((node) => node.checkVisibility() && [...node.childNodes].some((child) => child.data?.trim()))
  .map((node) => {
    let behind = node;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    return [getComputedStyle(node).color, getComputedStyle(behind).backgroundColor];
  })"""


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def browsers(playwright, tmp_path_factory):
    """By the color scheme that the system prefers. Each starts when it is first needed."""
    with ExitStack() as running:
        yield cache(lambda scheme: running.enter_context(firefox(playwright, tmp_path_factory.mktemp("home"), scheme)))


@pytest.fixture
def scheme():
    return "light"


@pytest.fixture
def browser(browsers, scheme):
    return browsers(scheme)


@pytest.fixture
def show(work, browser):
    """Writes the report and opens it. The page must load nothing else, and raise no error."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []
    url = (work / "report.html").as_uri()
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == url or faults.append(request.url))

    def show(*words):
        work.run("report", "--html", "report.html", *words)
        page.goto(url)
        return page

    yield show
    page.close()
    assert faults == []


@pytest.fixture
def fleet(work):
    ignore = shutil.ignore_patterns(".*", "out")
    shutil.copytree(REPOSITORY / "examples/fleet", work.folder, dirs_exist_ok=True, ignore=ignore)


@pytest.fixture
def hcp(work):
    with HcpServer() as server:
        work.setenv(TFE_ADDRESS=server.url, TFE_TOKEN=server.token)
        yield server


def workspace(hcp, name):
    hcp.add_workspace(name)
    return [{"workspace": {"address": hcp.url, "organization": "acme", "name": name}}]


def column(page, name):
    return {row: cells[name] for row, cells in page.evaluate(GRID).items()}


def details(page, row, name):
    grid = page.evaluate(GRID)
    page.locator("tbody tr").nth(list(grid).index(row)).locator("td").nth(list(grid[row]).index(name)).click()
    return " ".join(page.inner_text("#detail").split())


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def test_the_example_fleet(work, fleet, show):
    page = show()
    assert list(column(page, "kubernetes_version").values()) == ['◆↑"1.31"', '↑"1.30"', '↑"1.30"']
    assert "◆" not in "".join(column(page, "name").values())
    chain = details(page, "canary-eu", "kubernetes_version")
    assert '2 of 3 stacks have "1.30"' in chain
    sources = r'wins"1.31" layer upgrade \(priority 10\) layers/upgrade.varsmith.yaml:9 shadowed"1.30" layer global .*'
    assert re.search(sources + r'shadowed"1.29" module default modules/cluster/variables.tf:14', chain)
    assert re.search(r'data_residency"eu" layer europe .*team"data" stack prod-eu', details(page, "prod-eu", "tags"))
    assert page.inner_text("#detail pre").splitlines()[:2] == ["{", '  data_residency = "eu"']
    assert not (work / ".varsmith").exists()
    assert not (work / "out").exists()


def test_filters(work, show):
    values = {"a": ("x", "1"), "b": ("x", "1"), "c": ("x", "2"), "d": ("needle", "1"), "e": ("x", "1")}
    work.manifests(
        *(
            stack(name, {"ring": "canary" if name in "ac" else "prod"}, vars={"size": size, "zone": zone, "own": name})
            for name, (size, zone) in values.items()
        )
    )
    page = show()
    assert page.locator("td.outlier").all_text_contents() == ['◆"2"', '◆"needle"']
    page.fill("#search", "NEEDLE")
    assert column(page, "size") == {"d": '◆"needle"'}
    page.fill("#search", "ring=canary x")
    assert list(page.evaluate(GRID)) == ["a", "c"]
    page.fill("#search", "absent")
    assert page.is_visible("text=No stack matches.")
    page.fill("#search", "")
    page.check("#outliers")
    assert [(row, *cells) for row, cells in page.evaluate(GRID).items()] == [
        (row, "State", "size", "zone") for row in "cd"
    ]
    page.fill("#variables", "zo")
    assert column(page, "zone") == {"c": '◆"2"'}
    page.uncheck("#outliers")
    page.get_by_label("Label ring").select_option("canary")
    assert column(page, "zone") == {"a": '"1"', "c": '"2"'}  # among these two, neither is the usual one
    assert list(show("-l", "ring=prod").evaluate(GRID)) == ["b", "d", "e"]


def test_values_are_compared_as_terraform_compares_them(work, show):
    work.write("m/main.tf", variables(size="type = number", text="default = 1", big="type = number"))
    work.write("one.tfvars", "size = 1.0\n")
    big = 2**70
    work.manifests(
        stack("a", module="m", vars={"size": 1, "big": big}),
        stack("b", module="m", vars={"size": "1", "big": big}),
        stack("c", module="m", vars={"text": "1", "big": big + 1}, varsFrom=[{"kind": "File", "path": "one.tfvars"}]),
    )
    assert show().locator("td.outlier").all_text_contents() == [f"◆{big + 1}", '◆"1"']


def test_the_keyboard_reaches_everything(fleet, show):
    page = show()
    press = page.keyboard.press
    press("/")
    page.keyboard.type("prod")
    press("Enter")
    assert focused(page) == "prod-eu"
    for key in ("ArrowDown", "ArrowRight", "ArrowRight", "Enter"):
        press(key)
    assert "prod-us · string" in page.inner_text("#detail")
    press("ArrowUp")
    assert "prod-eu · string" in page.inner_text("#detail")
    press("ArrowUp")
    assert "In 3 stacks." in page.inner_text("#detail")
    press("Tab")
    press("Escape")
    assert page.is_hidden("#details")
    assert focused(page).startswith("kubernetes_version")
    press("Control+End")
    assert page.evaluate("document.activeElement.matches('tr:last-child > :last-child')")
    assert page.locator("#grid [tabindex]").count() == 1


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_is_legible_in_both_themes(fleet, show, scheme):
    def luminance(color):
        channels = [int(each) / 255 for each in re.findall(r"\d+", color)]
        linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels]
        return 0.05 + sum(each * weight for each, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    def is_dark():
        return luminance(page.evaluate("getComputedStyle(document.body).backgroundColor")) < 0.5

    page = show()
    details(page, "canary-eu", "kubernetes_version")
    pairs = {tuple(pair) for pair in page.evaluate(COLORS)}
    assert len(pairs) > 5
    assert [pair for pair in pairs if max(map(luminance, pair)) / min(map(luminance, pair)) < 4.5] == []
    assert is_dark() == (scheme == "dark")
    page.click("#theme")
    assert is_dark() == (scheme == "light")


def test_markup_stays_text(work, show):
    markup = "</script><script>document.title='x'</script><!--<img src=x>&amp {{1+1}}"
    work.write("m/main.tf", variables(text=f'description = "{markup}"', keys=""))
    work.manifests(
        stack("a", {"note": markup, "__proto__": "x"}, module="m", vars={"text": markup, "keys": {markup: 1}}),
        stack("b", module="m", vars={"<b>": 1}),
    )
    page = show()
    assert column(page, "text")["a"] == f'"{markup}"'
    assert details(page, "a", "text").count(markup) == 3
    assert markup in details(page, "a", "keys")
    assert "<b>" in details(page, "b", "State")
    page.get_by_label("Label note").select_option(markup)
    assert list(page.evaluate(GRID)) == ["a"]
    assert page.title() == "project · Varsmith"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_no_secret_is_in_the_file(work, hcp, show):
    rule = 'validation {;condition = length(var.short) > 99;error_message = "Not ${var.short}."\n}'
    work.write("marks/main.tf", variables(shared="sensitive = true", keys="sensitive = true;default = {}"))
    work.write("plain/main.tf", variables(shared="", token='default = "hidden-default"', short="default = null"))
    work.write("fails/main.tf", variables(short=rule, count_of="type = number"))
    tokens = {"kind": "Secret", "name": "tokens"}
    targets = workspace(hcp, "b")

    def write(generation, **more):
        maps = [{"name": "keys", "value": {"hidden-key": "hidden-item"}, "merge": True}]
        work.manifests(
            layer("global", selector={}, vars={"shared": f"hidden-shared-{generation}", "keys": {"hidden-base": 1}}),
            stack("a", module="marks", vars=[*maps, {"name": "shared", "value": "hidden-own"}]),
            stack("b", module="plain", varsFrom=[tokens], targets=targets, **more),
            stack("c", module="fails", varsFrom=[{"kind": "Secret", "name": "wrong"}]),
            secret("tokens", token=f"hidden-token-{generation}"),
            secret("wrong", short="hidden-short", count_of="hidden-count"),
        )

    write(1, variables=[{"env": [{"name": "KEY", "value": "hidden-env", "sensitive": True}]}])
    work.apply("a", "b")
    digests = [row["digest"][:8] for name in "ab" for row in work.history(name)["versions"]]
    write(2)
    hcp.set_variable("b", "shared", "hidden-edit")
    page = show()
    text = (work / "report.html").read_text()
    assert re.findall(r"hidden-\w+", text) == []
    assert [digest for digest in digests if digest in text] == []
    assert column(page, "shared") == {"a": "(sensitive)", "b": "↑(sensitive)", "c": ""}
    assert "layer global" in details(page, "b", "shared")


def test_versions_and_drift(work, hcp, show):
    names = ("current", "pending", "drifted", "deleted", "failed", "suspended", "unreachable")
    stacks = {name: stack(name, vars={"size": "small"}, targets=workspace(hcp, name)) for name in names}
    work.manifests(*stacks.values())
    work.apply()
    stacks["pending"]["spec"]["vars"][0]["value"] = "large"
    stacks["failed"]["spec"]["varsFrom"] = [{"kind": "File", "path": "absent.tfvars"}]
    stacks["suspended"]["spec"]["suspend"] = True
    work.manifests(*stacks.values(), stack("new", vars={"size": "small"}))
    hcp.set_variable("drifted", "size", "huge")
    hcp.delete_variable("deleted", "size")
    hcp.workspaces["unreachable"].forbidden = True
    written = len(hcp.writes)

    page = show()
    assert {name: text.removesuffix(" !") for name, text in column(page, "State").items()} == {
        "current": "v1 · ✓ up to date",
        "pending": "v1 · ↑ pending",
        "drifted": "v1 · ≠ drifted",
        "deleted": "v1 · ≠ drifted",
        "failed": "v1 · ✕ failed",
        "suspended": "v1 · ‖ suspended",
        "unreachable": "v1 · ✕ failed",
        "new": "– not compared",  # noqa: RUF001
    }
    assert 'acme/drifted has "huge"; apply would revert it' in details(page, "drifted", "size")
    assert 'v1 has "small"; apply would update it' in details(page, "pending", "size")
    assert "may hold a stronger value" in details(page, "failed", "size")
    assert "cannot read absent.tfvars" in details(page, "failed", "State")
    assert "v1apply succeeded" in details(page, "current", "State")
    page.click("text=2 drifted")
    assert sorted(page.evaluate(GRID)) == ["deleted", "drifted"]
    assert len(hcp.writes) == written

    asked = len(hcp.requests)
    states = column(show("--offline"), "State")
    assert len(hcp.requests) == asked
    assert "pending" in states["pending"]
    assert "not compared" in states["drifted"]


def test_a_thousand_stacks_are_drawn_a_page_at_a_time(work, show):
    work.write("m/main.tf", variables(**{f"v{number}": 'default = "usual"' for number in range(50)}))
    own = {777: {"v7": "odd"}}
    work.manifests(*(stack(f"s{n:03}", module="m", vars={"v0": f"own-{n}"} | own.get(n, {})) for n in range(1000)))
    page = show()
    assert (work / "report.html").stat().st_size < 1_000_000
    assert page.locator("tbody tr").count() == 50
    page.click("#next")
    assert next(iter(page.evaluate(GRID))) == "s050"
    page.press("#search", "Enter")
    page.keyboard.press("ArrowUp")
    assert focused(page) == "s049"
    page.keyboard.press("Control+End")
    page.keyboard.press("Home")
    assert focused(page) == "s999"
    page.check("#outliers")
    assert column(page, "v7") == {"s777": '◆"odd"'}


def test_a_project_without_stacks(work, show):
    work.manifests(layer("global"))
    assert show().is_visible("text=No stack matches.")


def test_the_command(work):
    assert "there is no varsmith.yaml" in work.run("report", "--html", "out.html", code=1).err
    work.manifests(stack("good"), stack("bad", module="absent"))
    ran = work.run("report", "--html", "-")
    assert ran.out.startswith("<!doctype html>")
    assert ran.err == "The page shows errors in 1 stack.\n"
    assert "cannot write" in work.run("report", "--html", "varsmith.yaml/out.html", code=1).err
    os.mkfifo(work / "pipe")
    assert "a device or a pipe" in work.run("report", "--html", "pipe", code=1).err
    assert (work / "pipe").is_fifo()
    assert "good" in work.run("report", "god", "--html", "out.html", code=1).err
    assert not (work / "out.html").exists()


def test_a_faulty_manifest_leaves_a_page_that_says_so(work):
    work.manifests(stack("sound", vars={"size": 1}))
    work.write("broken.varsmith.yaml", "kind: [")
    ran = work.run("report", "--html", "-", code=1)
    assert '"name":"sound"' in ran.out
    assert "incomplete: a manifest is faulty" in ran.out
    assert "broken.varsmith.yaml" in ran.err
