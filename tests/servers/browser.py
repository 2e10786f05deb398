"""Headless Firefox, which Playwright drives over WebDriver BiDi. That needs no build of Playwright's own."""

import os
from contextlib import closing, contextmanager
from pathlib import Path

from tests.servers.programs import require

NO_NETWORK = {"network.dns.disabled": True, "network.proxy.type": 0}
COLOR_SCHEMES = {"dark": 0, "light": 1}


@contextmanager
def firefox(playwright, home, scheme="light"):
    """`scheme` is what the user's system prefers. It is set here, as `emulate_media` does nothing over BiDi."""
    program = require("firefox")
    prefix = Path(program).resolve().parents[1]
    # conda-forge repacks Mozilla's build as it is, so it must be told where its libraries are.
    environ = {"PATH": os.environ["PATH"], "HOME": str(home), "LD_LIBRARY_PATH": str(prefix / "lib")}
    preferences = NO_NETWORK | {"layout.css.prefers-color-scheme.content-override": COLOR_SCHEMES[scheme]}
    browser = playwright.firefox.launch(
        channel="moz-firefox", executable_path=program, env=environ, firefox_user_prefs=preferences
    )
    with closing(browser):
        yield browser
