"""What a reader sees on the page."""

import re

# The grid as {stack: {column: text}}.
GRID = """() => {
  const [head, ...rows] = document.querySelector("#grid").rows;
  const names = [...head.cells].map((cell) => cell.firstChild.textContent);
  const texts = (row) => Object.fromEntries([...row.cells].map((cell, at) => [names[at], cell.textContent]).slice(1));
  return Object.fromEntries(rows.map((row) => [row.cells[0].textContent, texts(row)]));
}"""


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


def headings(page):
    """Under each variable's name."""
    return {
        each.locator("> span").text_content(): each.locator("small").text_content()
        for each in page.locator("thead th").all()[2:]
    }


def states(page):
    return {name: re.sub(r"[^a-z0-9 ]+ | !$", "", text) for name, text in column(page, "State").items()}


def changes(page, row, name="State"):
    """Of a cell or a stack, each as its kind and the old and the new value."""
    details(page, row, name)
    items = page.locator("#detail li:is(.pending, .drifted)").all()
    return [(each.get_attribute("class"), *each.locator(".change code").all_text_contents()) for each in items]
