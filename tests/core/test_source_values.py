"""A source's values are what the file's owner says they are, and `varsKeys` reaches into them."""

import json
import subprocess

import pytest

from tests.providers.test_sources import encrypt
from tests.reading import source, stopped
from tests.running import apply, env
from tests.servers.programs import require
from tests.support import config_map, stack, variables


def as_sops_says(path):
    done = subprocess.run([require("sops"), "decrypt", "--output-type=json", path], check=True, capture_output=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.env", '# about\npem=first\\nsecond\npassword=left #right\nquoted="kept"\npadded= x \nopen=\'it\nempty=\n'),
        ("s.ini", 'top = 1\n; about\n[db]\nhost = a b\npassword = "x # y"\n[cache]\nport = 6379\n'),
        ("key.pem", "-----BEGIN-----\r\nabc\r\n"),
        ("s.yaml", "# about\nanswer: yes\nmode: 0o17\nday: '2024-01-02'\nnested: {list: [1, null, true]}\n"),
    ],
)
def test_a_sops_files_values_are_what_sops_says(work, name, text):
    path = encrypt(work, name, text.encode())
    expected = as_sops_says(path)
    expected |= expected.get("DEFAULT", {})
    assert work.values() == expected
    path.rename(work / "renamed.enc")
    source(work, kind="Sops", path="renamed.enc")
    assert work.values() == expected


def test_a_sops_file_of_bytes_that_are_no_text_is_refused(work):
    encrypt(work, "key.der", b"\x30\x82\xff")
    assert "is not UTF-8 text" in stopped(work)


@pytest.mark.parametrize(
    "word",
    [
        r"'\\files\team'",
        r"'C:\dir\'",
        r"'it'\''s'",
        "'it'\"'\"'s'",
        r'"a\$b \` \" \\ \d \f \a"',
        '"one\\\ntwo"',
        "'a # b' # c",
        "#x",
        "''",
    ],
)
def test_a_quoted_dotenv_value_is_what_a_shell_reads(work, word):
    work.write("app.env", f"share={word}\nnext='x'\n".encode())
    source(work, kind="File", path="app.env")
    expected = subprocess.check_output(["sh", "-c", '. ./app.env; printf %s "$share"'], text=True)
    assert work.values() == {"share": expected, "next": "x"}


def test_a_dotenv_file_keeps_the_conventions_that_no_shell_has(work):
    work.write("app.env", b'# r\xe9gion\npem="a\\nb"\npath=C:\\new\\table\nlist = ["a", "b"]  # \xe9\nblank= # none\n')
    source(work, kind="File", path="app.env")
    assert work.values() == {"pem": "a\nb", "path": "C:\\new\\table", "list": '["a", "b"]', "blank": ""}


def test_vars_keys_takes_a_path_into_a_value(work):
    data = {"db": {"host": "h", "port": 5, "a:b": 1}, "zones": ["a", "b"], "db.port": "exact", "x.y": {"z": True}}
    work.write("v.json", json.dumps(data))
    keys = ["db.host:db_host", "zones[1]:zone", "db.port:port", 'db["a:b"]:odd', "x.y.z"]
    source(work, kind="File", path="v.json", varsKeys=keys)
    assert work.values() == {"db_host": "h", "zone": "b", "port": "exact", "odd": 1, "z": True}
    source(work, kind="File", path="v.json", varsKeys=["db.hots:host"])
    assert 'Did you mean "host"?' in stopped(work)
    source(work, kind="File", path="v.json", varsKeys=["db.hots:host", "zones[2]:zone"], optional=True)
    assert work.values() == {}
    source(work, kind="File", path="v.json", varsKeys=["db.host.name"], optional=True)
    assert "has no parts" in stopped(work)


def test_a_path_reaches_into_text_and_names_no_secret_key(work):
    def project(key):
        taken = {"kind": "ConfigMap", "name": "c", "varsKeys": [key], "sensitive": True}
        work.manifests(config_map("c", **{"app.json": '{"hidden": {"port": 5}}'}), stack(varsFrom=[taken]))

    project("app.json.hidden.port")
    assert work.values() == {"port": 5}
    project("app.json.hiddn")
    assert "hidden" not in stopped(work)


NETWORK = 'output "where" { value = terraform.workspace }\noutput "spare" { value = 1 }\n'


@pytest.fixture
def reader(work):
    require("tofu")
    work.write("network/main.tf", NETWORK)
    work.write("app/main.tf", variables(where='default = ""'))
    return stack(module="app", workspace="prod", varsFrom=[{"kind": "Outputs", "module": "network", "optional": True}])


@pytest.mark.parametrize(
    ("place", "workspace"),
    [({}, "default"), ({"workspace": "prod"}, "prod"), ({"variables": [{"env": env(TF_WORKSPACE="prod")}]}, "prod")],
)
def test_the_shell_does_not_choose_the_state_of_a_stacks_outputs(work, reader, place, workspace):
    work.manifests(stack("network", module="network", **place))
    apply(work, "network")
    work.manifests(stack("network", module="network", workspace="dev"))
    apply(work, "network")
    work.manifests(stack("network", module="network", **place), reader)
    work.setenv(TF_WORKSPACE="dev")
    assert work.values("app") == {"where": workspace}
    assert work.run("check", "--format", "json").json["problems"] == []


def test_the_workspace_that_was_read_is_told(work, reader):
    shared = [stack(name, module="network", workspace=name) for name in ("dev", "prod")]
    work.manifests(*shared, reader)
    apply(work, "dev")
    work.setenv(TF_WORKSPACE="dev")
    assert "TF_WORKSPACE does not choose, and there are none" in stopped(work, "app")
    work.manifests(reader)
    ran = work.run("explain", "where")
    assert "outputs of network in workspace dev" in ran.out
    assert "those of workspace dev, which TF_WORKSPACE chooses" in ran.err
    work.run("exec", "--", "true")
