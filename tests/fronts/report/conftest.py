"""`report --html`, as real Firefox shows it."""

import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.servers.browser import firefox
from tests.services import serving_hcp
from tests.support import REPOSITORY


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
    page.on(
        "request", lambda request: request.url.partition("#")[0] in (url, "about:blank") or faults.append(request.url)
    )

    def show(*words, code=0):
        work.run("report", "--html", "report.html", *words, code=code)
        page.goto("about:blank")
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
def platform(work):
    shutil.copytree(
        REPOSITORY / "examples/platform", work.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*")
    )


@pytest.fixture
def hcp(work):
    with serving_hcp(work, conform=False) as server:
        yield server
