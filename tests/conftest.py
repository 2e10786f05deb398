import os
import signal

import pytest
from hypothesis import settings

from tests.servers import programs
from tests.support import KEY, Workplace

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

# A suite started in the background or under `nohup` inherits ignored signals, and would pass that on to the programs
# that it signals. A handler is not inherited, so the suite itself still outlives a hang-up.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGHUP, signal.SIGQUIT):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

AMBIENT = (
    "TF_",
    "TFE_",
    "CODER_",
    "VAULT_",
    "BAO_",
    "SOPS_",
    "VARSMITH_",
    "KUBE",
    "GIT_",
    "GITHUB_",
    "GITLAB_",
    "XDG_",
)


def pytest_addoption(parser):
    parser.addoption("--no-programs", action="store_true", help="skip the tests that need an outside program")


def pytest_configure(config):
    programs.are_wanted = not config.getoption("--no-programs")


@pytest.fixture
def work(tmp_path, monkeypatch, capfd):
    """An empty working folder, with an empty home and none of the machine's logins."""
    for name in os.environ:
        if name.startswith(AMBIENT):
            monkeypatch.delenv(name)
    for folder in ("project", "home", "tmp"):
        (tmp_path / folder).mkdir()
    identity = {
        f"GIT_{who}_{what}": "tests@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    environment = {
        "HOME": str(tmp_path / "home"),
        "TMPDIR": str(tmp_path / "tmp"),
        "PATH": f"{programs.BIN}{os.pathsep}{os.environ['PATH']}",
        "VARSMITH_KEY": KEY,
        "CHECKPOINT_DISABLE": "1",
    }
    for name, value in (environment | identity).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.chdir(tmp_path / "project")
    return Workplace(tmp_path / "project", monkeypatch, capfd)
