"""Searching and filtering, and keeping both in the address."""

from tests.fronts.report.reading import GRID, column, details
from tests.support import stack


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


def controls(page):
    pressed = page.locator("#states [aria-pressed=true]").all_text_contents()
    ring = page.get_by_label("Label ring").input_value()
    return page.input_value("#search"), page.input_value("#variables"), ring, page.is_checked("#outliers"), pressed


def seen(page):
    return controls(page), page.evaluate(GRID), page.inner_text("#shown"), page.text_content("#detail")


def test_a_view_survives_a_reload_a_link_and_back(work, show):
    work.manifests(
        *(
            stack(
                f"s{n}", {"ring": "a&b=#" if n < 6 else "c"}, values={"size": "big" if n in (1, 2) else "é,x", "n": n}
            )
            for n in range(8)
        ),
        stack("broken", {"ring": "c"}, module="absent"),
    )
    page = show()
    views = [seen(page)]
    for step in (
        lambda: page.get_by_label("Label ring").select_option("a&b=#"),
        lambda: page.click("#states .unknown"),
        lambda: page.check("#outliers"),
        lambda: page.locator("#variables").press_sequentially("siz"),
        lambda: (page.locator("#search").press_sequentially("s2"), details(page, "s2", "size")),
    ):
        step()
        assert seen(page) != views[-1]
        views.append(seen(page))
    assert column(page, "size") == {"s2": '◆"big"'}
    link = page.url
    page.reload()
    assert seen(page) == views[-1]
    for earlier in reversed(views[:-1]):
        page.evaluate("new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })")
        assert seen(page) == earlier
    page.goto("about:blank")
    page.goto(link)
    assert seen(page) == views[-1]


def test_a_link_with_choices_that_the_page_lacks_shows_everything(work, show):
    work.manifests(stack(labels={"ring": "a"}, values={"size": 1}))
    page = show()
    whole, link = seen(page), page.url + "#label.ring=gone&label.no=x&state=constructor&page=9&graph&stack=gone&%zz"
    page.goto("about:blank")
    page.goto(link)
    assert seen(page) == whole


def test_text_with_commas_and_quotes_is_found(work, show):
    values = {"list": ["eu-a", "eu-b"], "quote": 'say "hi" to O\'Neil', "path": "C:\\temp", "csv": "red,green"}
    work.manifests(*(stack(name[0] + "1", values={"it": value}) for name, value in values.items()))
    page = show()
    searches = {
        "l1": ['"eu-a", "eu-b"', "eu-a,eu-b", '["eu-a","eu-b"]'],
        "q1": ['say "hi"', r"\"hi\"", "o'neil", '"hi to"'],
        "p1": [r"C:\temp", r"C:\\temp"],
        "c1": ["red,green", "red, green"],
    }
    for name, texts in searches.items():
        for text in texts:
            page.fill("#search", text)
            assert list(page.evaluate(GRID)) == [name], text


def test_a_hidden_column_is_searched_and_comes_back(work, show):
    work.manifests(*(stack(name, values={"size": 1, "zone": zone}) for name, zone in (("a", "north"), ("b", "south"))))
    page = show()
    page.fill("#variables", "size")
    page.fill("#search", "south")
    assert page.evaluate(GRID) == {"b": {"State": "– not compared", "zone": '"south"', "size": "1"}}  # noqa: RUF001
    assert page.locator("mark").all_text_contents() == ['"south"']
