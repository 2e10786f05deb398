"""Edits of SOPS files, with the real sops."""

import json
import subprocess

import pytest

from tests.core.test_editing import MODULE, app, piped, project, refused, snapshot, text
from tests.providers.test_sources import new_age_key
from tests.servers.programs import require

NEW = "n3w 'secret' ${x}"


def encrypted(work, name, content, *options):
    path = work.write(name, content)
    subprocess.run([require("sops"), "encrypt", "--age", new_age_key(work), *options, "--in-place", path], check=True)
    project(work, app("prod", varsFrom=[{"kind": "Sops", "path": name}]))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.yaml", "# why\npassword: old-secret\nrelease: '1'\n"),
        ("s.json", json.dumps({"password": "old-secret", "release": "1"})),
        ("s.env", "TF_VAR_password=old-secret\nTF_VAR_release=1\n"),
        ("s.ini", "password=old-secret\nrelease=1\n"),
        ("s.tfvars", 'password = "old-secret" # why\nrelease  = "1"\n'),
    ],
)
def test_a_secret_is_set_renamed_and_unset_and_is_never_in_the_clear(work, name, content):
    encrypted(work, name, content)
    commands, popen = [], subprocess.Popen.__init__
    work.monkeypatch.setattr(
        "subprocess.Popen.__init__",
        lambda self, words, **options: commands.append(words) or popen(self, words, **options),
    )
    code, printed = piped(work, NEW.encode(), "set", "prod", "password=-")
    assert code == 0, printed
    assert f"{name} (encrypted)" in printed
    work.write("m/main.tf", MODULE.replace("password", "token"))
    printed += work.run("rename", "password", "token").text + work.run("unset", "prod", "release").text
    values = work.values("prod")
    assert (values["token"], values["release"]) == (NEW, "0")
    assert any("--value-stdin" in words for words in commands)
    for seen in (printed, str(commands), str(snapshot(work))):
        assert "n3w" not in seen
        assert "old-secret" not in seen


def test_a_new_secret_goes_into_the_encrypted_file_and_a_plain_value_does_not(work):
    encrypted(work, "s.yaml", "tags:\n  # why\n  a: b\n")
    before = text(work, "s.yaml").splitlines()
    assert "on the command line" in work.run("set", "prod", "password=hunter2", "size=2", "tags.c=d").err
    assert "size: 2" in text(work)
    assert text(work, "s.yaml").splitlines()[:3] == before[:3]
    assert work.values("prod")["password"] == "hunter2"


def test_a_name_that_sops_would_leave_in_the_clear_is_refused(work):
    encrypted(work, "s.yaml", "release: a\n", "--encrypted-regex", "^release$")
    assert "would keep password in the clear" in refused(work, "set", "prod", "password=hunter2")
