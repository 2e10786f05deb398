"""The keyboard and the colors."""

import re

import pytest

from tests.fronts.report.reading import details, focused

# The color of each text on the page, with the one behind it.
COLORS = """() => [...document.body.querySelectorAll("*")]
  .filter((node) => node.checkVisibility() && [...node.childNodes].some((child) => child.data?.trim()))
  .map((node) => {
    let behind = node;
    while (getComputedStyle(behind).backgroundColor === "rgba(0, 0, 0, 0)") behind = behind.parentElement;
    return [getComputedStyle(node).color, getComputedStyle(behind).backgroundColor];
  })"""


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
    assert focused(page).startswith("name")  # it has what was searched for, so it comes first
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
