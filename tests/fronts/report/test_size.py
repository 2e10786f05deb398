"""Many stacks, many variables and long names."""

from tests.fronts.report.reading import GRID, column, focused
from tests.support import stack, variables


def test_a_thousand_stacks_are_drawn_a_page_at_a_time(work, show):
    work.write("m/main.tf", variables(**{f"v{number}": 'default = "usual"' for number in range(50)}))
    own = {777: {"v7": "odd"}}
    work.manifests(*(stack(f"s{n:03}", module="m", vars={"v0": f"own-{n}"} | own.get(n, {})) for n in range(1000)))
    page = show()
    assert (work / "report.html").stat().st_size < 1_000_000
    assert page.locator("tbody tr").count() == 50
    page.click("#next")
    assert next(iter(page.evaluate(GRID))) == "s050"
    page.reload()
    assert next(iter(page.evaluate(GRID))) == "s050"
    page.press("#search", "Enter")
    page.keyboard.press("ArrowUp")
    assert focused(page) == "s049"
    page.keyboard.press("Control+End")
    page.keyboard.press("Home")
    assert focused(page) == "s999"
    page.check("#outliers")
    assert column(page, "v7") == {"s777": '◆"odd"'}


def test_two_hundred_variables_are_drawn_as_they_come_into_view(work, show):
    work.write("m/main.tf", variables(**{f"v{number:03}": 'default = "usual"' for number in range(200)}))
    work.manifests(*(stack(f"s{n:02}", module="m", values={"v199": f"own-{n:02}"}) for n in range(50)))
    page = show()
    page.fill("#search", "usual")
    assert page.locator("td").count() < 2000  # of 10,000, which made each keystroke slow
    page.evaluate("document.querySelector('#scroller').scrollLeft = 1e6")
    page.wait_for_selector("th >> text=v020", state="attached")
    page.fill("#search", "own-07")
    assert list(page.evaluate(GRID)["s07"].items())[1] == ("v199", '"own-07"')
    page.fill("#search", "")
    page.press("#search", "Enter")
    page.keyboard.press("End")
    assert focused(page) == '"own-00"'
    page.keyboard.press("Enter")
    page.reload()
    assert page.text_content("[aria-selected]") == '"own-00"'


def test_long_names_are_shown_whole(work, show):
    names = [f"payments-platform-production-europe-west-1-kubernetes-cluster-{n}" for n in ("blue", "green")]
    names.append("x" * 120)
    work.manifests(*(stack(name, values={"a_very_long_name_" * 5: 1}) for name in names))
    page = show()
    assert list(page.evaluate(GRID)) == names
    cut = """(names) => names.filter((cell) =>
      cell.parentElement.scrollWidth > cell.parentElement.clientWidth || cell.scrollWidth > 400).length"""
    assert page.locator("th > span").evaluate_all(cut) == 0
