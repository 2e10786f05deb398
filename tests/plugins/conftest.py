import pytest

from tests.plugins import drawer
from tests.plugins.installing import register

HERE = "tests.plugins.drawer"


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on the path, with the drawer's plug-ins in it."""
    folder = tmp_path / "site"
    sources = {"drawer": f"{HERE}:SOURCE", "safe": f"{HERE}:SAFE", "odd": f"{HERE}:ODD"}
    register(folder, "drawer", sources, {"drawer": f"{HERE}:TARGET", "bell": f"{HERE}:BELL"})
    monkeypatch.syspath_prepend(folder)
    for kept in (drawer.DRAWERS, drawer.CALLS, drawer.FLAWS):
        kept.clear()
    return folder
