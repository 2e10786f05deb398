"""`valueFrom.source`: one value from any source."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.providers.test_sources import encrypt
from tests.reading import PASSWORD, stopped
from tests.servers.hcp import HcpServer
from tests.servers.programs import require
from tests.support import config_map, secret, stack, variables

FILE = {"kind": "File", "path": "v.yaml"}


def one(work, *others, module=None, **value_from):
    work.write("v.yaml", "db: {host: h, ports: [1, 2]}\nversion: '1.30'\n")
    work.manifests(stack(module=module, vars=[{"name": "a", "valueFrom": value_from}]), *others)


@pytest.mark.parametrize(
    ("key", "wanted"), [("version", "1.30"), ("db.ports[1]", 2), ("db", {"host": "h", "ports": [1, 2]})]
)
def test_a_key_is_a_path_and_keeps_its_type(work, key, wanted):
    one(work, source=FILE, key=key)
    assert work.values() == {"a": wanted}


def test_without_a_key_it_is_the_whole_text_or_else_a_map_of_the_keys(work):
    one(work, source=FILE)
    assert work.values() == {"a": (work / "v.yaml").read_text()}
    one(work, secret("s", x=PASSWORD), source={"kind": "Secret", "name": "s"})
    assert work.values() == {"a": {"x": PASSWORD}}
    assert PASSWORD not in work.run("explain").text


def test_text_is_decoded_by_the_variables_type_and_a_key_may_hold_a_colon(work):
    work.write("main.tf", variables(a="type = list(string)"))
    one(work, config_map("c", zones='["x"]'), module=".", source={"kind": "ConfigMap", "name": "c"}, key="zones")
    assert work.values() == {"a": ["x"]}
    one(work, source={"kind": "Command", "command": ["echo", '{"a:b": 1, "a": 2}']}, key="a:b")
    assert work.values() == {"a": 1}


def test_the_sources_own_mark_counts(work):
    for key in ({"key": "version"}, {}):
        one(work, source=FILE | {"sensitive": True}, **key)
        assert "1.30" not in work.run("explain").text


def test_optional_may_stand_in_either_place(work):
    one(work, source=FILE, key="db.hots")
    assert 'Did you mean "host"?' in stopped(work)
    one(work, source=FILE, key="db.hots", optional=True)
    assert work.values() == {}
    one(work, source={"kind": "File", "path": "absent.yaml", "optional": True}, key="a")
    assert work.values() == {}


@pytest.mark.parametrize(
    ("value_from", "told"),
    [
        ({"env": "HOME", "key": "a"}, '"key" goes only with "source"'),
        ({"source": FILE | {"varsKeys": ["a"]}}, "takes no varsKeys"),
        ({"source": FILE, "env": "HOME"}, "exactly one of"),
        ({"source": FILE | {"pth": "a"}}, 'Did you mean "path"?'),
        ({"source": {"kind": "Outputs", "stack": "other"}, "key": "a"}, "varsFrom"),
    ],
)
def test_mistakes_name_their_line(work, value_from, told):
    one(work, **value_from)
    message = stopped(work)
    assert told in message
    assert "varsmith.yaml:" in message


def test_an_entry_of_the_environment_must_be_text(work):
    def entry(key):
        work.manifests(stack(variables=[{"env": [{"name": "TF_VAR_a", "valueFrom": {"source": FILE, "key": key}}]}]))

    one(work, source=FILE)
    entry("db.ports[0]")
    assert work.values() == {"a": "1"}
    entry("db")
    assert "must be text, not a map" in stopped(work)


@pytest.fixture
def hcp():
    with HcpServer() as server:
        server.add_workspace("app")
        yield server


def delivering(work, hcp, token_from):
    workspace = {"organization": "acme", "name": "app", "address": hcp.url, "tokenFrom": token_from}
    work.manifests(config_map("unused"))
    spec = {"vars": {"a": "b"}, "deletionPolicy": "delete"}
    work.manifests(stack(**spec, targets=[{"workspace": workspace}] if token_from else []), name="team/a.varsmith.yaml")


def test_a_token_from_a_source_also_serves_a_target_that_was_removed(work, hcp):
    work.write("team/tokens.json", json.dumps({"hcp": hcp.token}))
    delivering(work, hcp, {"source": {"kind": "File", "path": "tokens.json"}, "key": "hcp"})
    work.apply()
    assert list(hcp.variables("app")) == ["a"]
    delivering(work, hcp, None)
    work.apply()
    assert list(hcp.variables("app")) == []


def test_a_missing_token_is_no_absence(work, hcp):
    token = {"source": FILE | {"optional": True}, "key": "a"}
    workspace = {"organization": "acme", "name": "app", "address": hcp.url, "tokenFrom": token}
    work.manifests(stack(varsFrom=[{"kind": "Outputs", "workspace": workspace, "optional": True}]))
    assert "v.yaml" in stopped(work)


def test_a_command_gives_a_token_but_is_never_stored_nor_run_from_a_store(work, hcp):
    delivering(work, hcp, {"source": {"kind": "Command", "command": ["echo", hcp.token]}})
    work.apply()
    assert list(hcp.variables("app")) == ["a"]
    assert hcp.token.encode() not in b"".join(
        path.read_bytes() for path in work.folder.rglob("state.db*") if path.is_file()
    )

    delivering(work, hcp, {"env": "TOKEN"})
    work.setenv(TOKEN=hcp.token)
    work.apply()
    planted = json.dumps({"source": {"kind": "Command", "command": ["touch", str(work / "ran")]}})
    with closing(sqlite3.connect(next(work.folder.rglob("state.db")))) as store, store:
        store.execute("UPDATE varsmith_states SET content = replace(content, ?, ?)", ['{"env":"TOKEN"}', planted])
    delivering(work, hcp, None)
    assert "no manifest file names it" in work.apply(code=1).text
    assert not (work / "ran").exists()


def test_a_token_that_is_needed_to_read_its_own_source(work, hcp):
    require("tofu")
    backend = 'terraform {\n  backend "local" {\n    path = var.state\n  }\n}\n'
    work.write("base/main.tf", variables(state="type = string") + backend)
    token = {"source": {"kind": "Outputs", "module": "base"}, "key": "token"}
    workspace = {"organization": "acme", "name": "app", "address": hcp.url, "tokenFrom": token}
    work.manifests(stack(module="base", varsFrom=[{"kind": "Outputs", "workspace": workspace}]))
    assert "needed to read its own source" in stopped(work)


def test_a_sops_file_that_is_one_text(work):
    encrypt(work, "key.pem", PASSWORD)
    one(work, source={"kind": "Sops", "path": "key.pem"})
    assert work.values() == {"a": PASSWORD}
    assert PASSWORD not in work.run("explain").text
