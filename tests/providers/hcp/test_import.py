"""`import` from a workspace."""

import pytest
import yaml

from tests.servers.hcp import HcpServer
from tests.support import layer, stack, variables

AWKWARD = [
    *("", " ", " padded ", "1.30", "0123", "1e3", "0x1F", "0o17", "1_000", "1:30", "no", "y", "null", "~", "<<", "="),
    *("2026-01-02", "a: b", "#c", "- d", "*e", "[1]", '"quoted"', "it's", "${x}", "%{y}", "$(Z)", "\\n", "é 😀"),
    *("two\nlines", "end\n", "ends\n\n", "\n start", "crlf\r\n", "tab\t\n", "---\n...\n", "\u2028", "\x1b[0m"),
]


@pytest.fixture
def hcp(work):
    with HcpServer() as server:
        work.setenv(TFE_ADDRESS=server.url, TFE_TOKEN=server.token)
        server.add_workspace("network-prod")
        yield server


def put(hcp, key, value, **attributes):
    hcp.set_variable("network-prod", key, value, **attributes)


def held(hcp):
    listed = hcp.workspaces["network-prod"].variables
    return {key: (each.value, each.hcl, each.sensitive) for key, each in listed.items()}


def from_workspace(work, *words, output="varsmith.yaml"):
    return work.run("import", "--workspace", "acme/network-prod", "-o", output, *words)


def spec_of(ran):
    return next(yaml.safe_load_all(ran.out))["spec"]


def planned(work):
    (only,) = work.run("plan", "--format", "json").json["stacks"]
    return {change["name"]: change for target in only["targets"] for change in target["changes"]}


def test_the_first_plan_changes_no_value(work, hcp):
    for number, text in enumerate(AWKWARD):
        put(hcp, f"text{number}", text, category="terraform" if number % 3 else "env")
    literals = ['["a", "b"]', "true", "null", "[]", "{}", "12345678901234567890.5", '{ "<<" = { no = "1.0" } }']
    for number, text in enumerate(literals):
        put(hcp, f"hcl{number}", text, hcl=True)
    put(hcp, "region", "eu-west-1", description="Where: it runs")
    put(hcp, "TF_VAR_zones", '["a"]', category="env")
    before = held(hcp)

    from_workspace(work)
    changes = planned(work)
    assert not hcp.writes
    assert {name: change["action"] for name, change in changes.items()} == {key: "adopt" for key, _ in before}
    assert [name for name, change in changes.items() if change["before"] != change["after"]] == []

    work.apply()
    assert held(hcp) == before
    assert hcp.variables("network-prod")["region"].description.startswith("Where: it runs")
    work.run("plan", "--detailed-exitcode")


def test_importing_again_gives_the_same_manifest(work, hcp):
    put(hcp, "region", "eu-west-1", description="Where it runs")
    from_workspace(work)
    first = (work / "varsmith.yaml").read_text()
    work.apply()
    (work / "varsmith.yaml").unlink()
    assert from_workspace(work, output="-").out == first


def test_what_cannot_be_brought_over_is_never_touched(work, hcp):
    work.write("module/main.tf", variables(region="", password="", marked="sensitive = true", theirs=""))
    work.manifests(
        stack("other", vars={"theirs": "x"}, targets=[{"workspace": {"organization": "acme", "name": "network-prod"}}])
    )
    work.apply()
    (work / "varsmith.yaml").unlink()
    put(hcp, "region", "eu-west-1")
    put(hcp, "password", "unreadable-secret", sensitive=True)
    put(hcp, "TF_VAR_password", "readable-twin", category="env")
    put(hcp, "marked", "readable-secret")
    put(hcp, "undeclared", "x")
    put(hcp, "KEY[1]*", "unreadable-too", category="env", sensitive=True)
    before = held(hcp)

    ran = from_workspace(work, "--module", "module")
    text = (work / "varsmith.yaml").read_text()
    assert "readable-" not in text + ran.text
    assert yaml.safe_load(text)["spec"]["vars"] == [{"name": "region", "value": "eu-west-1"}]
    assert "theirs is left untouched: it belongs to the stack default/other" in ran.err
    assert "undeclared is left untouched: the module does not declare it" in ran.err
    assert "{name: password, valueFrom: {env: PASSWORD}, sensitive: true}" in ran.err

    manifest = yaml.safe_load(text)
    manifest["spec"]["policy"] |= {"onDriftStrategy": "reconcile", "adopt": True}
    work.manifests(manifest)
    work.apply()
    assert held(hcp) == before


@pytest.mark.parametrize(
    ("body", "value", "hcl", "reason"),
    [
        ("", 'upper("a")', True, "its HCL is not a literal value"),
        ("type = number", "many", False, "does not fit the declaration at module/main.tf:1"),
        ("type = object({ a = string })", '{ a = "1", b = "2" }', True, "does not fit"),
        ('nullable = false;default = "a"', "null", True, "does not fit"),
    ],
)
def test_a_value_that_would_change_is_excluded(work, hcp, body, value, hcl, reason):
    work.write("module/main.tf", variables(odd=body))
    put(hcp, "odd", value, hcl=hcl)
    ran = from_workspace(work, "--module", "module", output="-")
    assert reason in ran.err
    assert "vars" not in spec_of(ran)
    assert spec_of(ran)["policy"]["exclude"] == ["odd"]


def test_a_secret_is_taken_over_as_the_note_says(work, hcp):
    put(hcp, "password", "old", sensitive=True)
    ran = from_workspace(work, output="-")
    manifest = yaml.safe_load(ran.out)
    manifest["spec"]["vars"] = [yaml.safe_load(ran.err.partition("would be: ")[2].splitlines()[0])]
    del manifest["spec"]["policy"]["exclude"]
    work.manifests(manifest)
    work.setenv(PASSWORD="new")
    work.apply("--adopt")
    assert held(hcp) == {("password", "terraform"): ("new", False, True)}


def test_an_unmarked_credential_is_pointed_out(work, hcp):
    put(hcp, "AWS_SECRET_ACCESS_KEY", "in-the-clear", category="env")
    put(hcp, "db_password", "in-the-clear")
    put(hcp, "token_lifetime", "1h")
    ran = from_workspace(work)
    assert "in the clear: db_password, AWS_SECRET_ACCESS_KEY." in ran.err
    assert "in-the-clear" not in ran.text


def test_the_module_here_names_the_workspace(work, hcp):
    work.setenv(TF_CLOUD_HOSTNAME=hcp.url)
    block = 'terraform {\n cloud {\n organization = "acme"\n workspaces { name = "network-prod" }\n }\n}\n'
    work.write("main.tf", block + variables(size="type = number", from_set=""))
    put(hcp, "size", "3")
    hcp.set_variable(hcp.add_varset("shared", is_global=True), "from_set", "x")
    assert "varsmith check network-prod" in work.run("import", "--address", hcp.url, "-o", "varsmith.yaml").err
    assert {name: (each["before"], each["after"]) for name, each in planned(work).items()} == {"size": (3, 3)}


def test_a_project_that_would_add_to_the_stack_is_pointed_out(work, hcp):
    work.manifests(layer("global", selector={}, vars={"owner": "platform"}), stack("network-prod"))
    ran = from_workspace(work, output="elsewhere/new.yaml")
    assert "layer global will apply too" in ran.err
    assert "has a stack network-prod already" in ran.err
    assert "varsmith check -f elsewhere/new.yaml" in ran.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "nothing to import from"),
        (["--workspace", "network-prod"], "ORG/NAME"),
        (["--workspace", "acme/absent"], "permission"),
        (["--workspace", "acme/network-prod", "old.yaml"], "not both"),
        (["--workspace", "acme/network-prod", "--module", "absent"], "absent"),
        (["--workspace", "acme/network-prod", "-o", "taken.yaml"], "exists already"),
        (["absent.yaml"], "cannot read absent.yaml"),
    ],
)
def test_wrong_usage(work, hcp, words, message):
    work.write("taken.yaml", "mine")
    assert message in work.run("import", *words, code=1).err
    assert (work / "taken.yaml").read_text() == "mine"
