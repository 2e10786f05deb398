"""A value that several stacks get, and that only one stack's module marks."""

import re

import pytest

from tests.servers.programs import require
from tests.support import config_map, layer, stack, variables

MARKS = variables(password="sensitive = true", keys="sensitive = true;default = {}")
PLAIN = variables(password="", keys="default = {}", url='default = ""', region="", size="default = 1")
FILE = [{"file": {"path": "out/b.tfvars"}}]
PRINTING = [
    "explain b",
    "explain b --format json",
    "explain b url keys",
    "resolve b",
    "resolve b --format env",
    "list b --variable password",
    "list -l ring=b --variable url --format json",
    "eval b var.password",
    "eval b upper(local.login)",
    "plan b",
    "plan -l ring=b --format json",
    "plan b --format markdown",
    "diff b@v1 b",
    "diff b c --format json",
    "diff b@v1 b@v2",
    "history b",
    "affected b --since HEAD",
    "check b",
    "report b --html -",
    "set b url=other --dry-run",
    "copy b c --dry-run",
    "unset --layer all keys --dry-run",
    "apply b --auto-approve",
]


def write(work, generation, module="marks", **own):
    shared = layer(
        "all",
        selector={"matchLabels": {"shares": "yes"}},
        values={"password": f"hidden-{generation}", "keys": {f"hidden-key-{generation}": 1}, "region": "north"},
        locals={"login": "me:${var.password}"},
        computed={"url": "db://${local.login}"},
    )
    work.manifests(
        shared,
        stack("b", {"ring": "b", "shares": "yes"}, module="plain", targets=FILE, values={"size": 7}, **own),
        stack("c", module="plain", values={"password": "plain-to-see", "region": "south"}),
    )
    work.manifests(stack("a", {"shares": "yes"}, module=module), name="a.varsmith.yaml")


@pytest.fixture
def project(work):
    work.write("marks/main.tf", MARKS)
    work.write("plain/main.tf", PLAIN)
    write(work, 1)


def break_manifest(work):
    work.write("a.varsmith.yaml", (work / "a.varsmith.yaml").read_text() + "  targets: [\n")


FAULTS = {
    "none": lambda work: None,
    "syntax": lambda work: work.write("marks/main.tf", "variable {{{"),
    "folder": lambda work: write(work, 3, module="misspelt"),
    "manifest": break_manifest,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_no_command_prints_it(work, project, fault):
    for generation in (1, 2):
        write(work, generation)
        work.apply("b")
    work.write(".gitignore", ".varsmith\nout\n")
    work.commit()
    write(work, 3)
    FAULTS[fault](work)
    for command in PRINTING:
        ran = work.run(*command.split(), code=None)
        assert re.findall(r"hidden-.*", ran.text, re.IGNORECASE) == [], command
        needs_a = "--layer" in command or command.startswith(("resolve", "eval"))
        assert ran.code == int(fault == "manifest" or (fault != "none" and needs_a)), ran.text
    assert "hidden-3" in work.run("resolve", "b", "--show-sensitive", code=None).out


def test_the_rest_is_shown_and_the_mask_is_explained(work, project):
    ran = work.run("resolve", "b", "--format", "json")
    assert [name for name, value in ran.json.items() if value == "(sensitive)"] == ["keys", "password", "url"]
    assert '"keys", "password" are masked, since the module of stack a marks what it shares' in ran.err
    assert work.run("resolve", "c", "--format", "json").json["password"] == "plain-to-see"

    FAULTS["syntax"](work)
    assert work.run("eval", "b", "var.size").out == "7\n"
    assert "not whole" in work.run("eval", "b", "var.region", "--format", "raw", code=1).err
    ran = work.run("resolve", "b", "--format", "json", code=1)
    assert (ran.json["region"], ran.json["size"]) == ("(sensitive)", 7)
    assert "the module of stack a cannot be read" in ran.err
    assert "the module of stack a cannot be read" in work.run("plan", "b").err
    assert work.run("resolve", "c", "--format", "json").json["region"] == "south"


def test_what_is_stored_and_delivered_does_not_depend_on_it(work, project):
    work.apply("b")
    assert '"hidden-1"' in (work / "out/b.tfvars").read_text()
    write(work, 2)
    planned = work.run("plan", "b", "--format", "json").json["digest"]
    for module in ("plain", "misspelt"):
        write(work, 2, module=module)
        assert work.run("plan", "b", "--format", "json").json["digest"] == planned
        write(work, 1, module=module)
        work.run("plan", "b", "--detailed-exitcode")


def test_a_removed_or_pinned_value_stays_masked(work, project):
    work.apply("b")
    write(work, 2, pin=work.history("b")["versions"][0]["digest"][:12])
    assert "hidden" not in work.run("explain", "b").text
    write(work, 2)
    work.write("plain/main.tf", variables(region="", size=""))
    assert "- password = (sensitive)" in (text := work.run("plan", "b").text)
    assert "hidden" not in text


def test_errors_keep_their_verdict_and_lose_the_value(work, project):
    rule = 'validation {;condition = length(var.password) > 99;error_message = "Not ${var.password}."\n}'
    work.write("plain/main.tf", variables(password=rule, keys="type = map(bool)", region="", size=""))
    for command in ("check b", "check", "plan b", "explain b", "exec b -- true"):
        ran = work.run(*command.split(), code=1)
        assert "hidden" not in ran.text, command
        assert "keys[...]" in ran.err


def test_a_mark_alone_fails_no_stack(work, project):
    write(work, 1, workspace="w-${var.password}")
    work.run("check", "b")


@pytest.mark.parametrize("way", ["file", "config map", "set", "shell", "environment"])
def test_other_ways_to_share_it(work, project, way):
    work.write("common.tfvars", 'password = "hidden"\n')
    work.write("plain/main.tf", variables(password='default = ""'))
    (work / "a.varsmith.yaml").unlink()
    spec = {
        "file": {"varsFrom": [{"kind": "File", "path": "common.tfvars"}]},
        "config map": {"varsFrom": [{"kind": "ConfigMap", "name": "common"}]},
        "environment": {"vars": [{"name": "password", "valueFrom": {"env": "PASSWORD"}}]},
    }.get(way, {})
    work.setenv(PASSWORD="hidden", TF_VAR_password="hidden" if way == "shell" else None)
    stacks = [stack(name, module=name, **spec) for name in ("marks", "plain")]
    if way == "set":
        template = {"module": {"path": "${label.m}"}, "values": {"password": "hidden"}}
        stacks = [stack(matrix={"m": ["marks", "plain"]}, template=template) | {"kind": "VarStackSet"}]
    work.manifests(*stacks, config_map("common", password="hidden"))
    name = "app-plain" if way == "set" else "plain"
    assert work.run("resolve", name, "--format", "json").json == {"password": "(sensitive)"}
    work.write("marks/main.tf", variables(password=""))
    assert work.run("resolve", name, "--format", "json").json == {"password": "hidden"}


@pytest.mark.parametrize("from_layer", [False, True])
def test_a_faulty_stack_hides_only_what_its_module_marks(work, project, from_layer):
    (work / "a.varsmith.yaml").unlink()
    template = {"module": {"path": "${label.m}"}}
    work.manifests(
        layer("all", selector={}, values={"password": "hidden", "region": "north"}),
        layer("marking", module={"path": "marks"}) if from_layer else layer("marking"),
        stack("a", layers=["marking"], oops=1, **({} if from_layer else {"module": "marks"})),
        stack(matrix={"m": ["plain"]}, template=template) | {"kind": "VarStackSet"},
    )
    values = work.run("resolve", "app-plain", "--format", "json", code=1).json
    assert (values["password"], values["region"]) == ("(sensitive)", "north")


def test_an_entry_of_the_environment_that_the_stacks_own_module_lacks(work, project):
    work.write("plain/main.tf", variables(other="default = 1"))
    entries = [{"name": "TF_VAR_password", "value": "hidden"}, {"name": "LOGIN", "computed": "me:${var.password}"}]
    work.manifests(layer("all", selector={}, variables=[{"env": entries}]), stack("b", module="plain"))
    shown = work.run("plan", "b").out
    assert "env LOGIN = (sensitive)" in shown
    assert "hidden" not in shown


def test_in_a_discovered_repository_from_within_a_module(work):
    work.write("app/main.tf", variables(size="", password="sensitive = true"))
    work.write("db/main.tf", variables(size="", password=""))
    for env in ("dev", "prod"):
        work.write(f"environments/{env}/{env}.tfvars", 'size = 1\npassword = "hidden"\n')
    work.commit()
    work.monkeypatch.chdir(work / "db")
    assert work.run("list", "--discover", "--variable", "password").out.startswith("password = (sensitive)")


def taken(name, **reference):
    return {"vars": [{"name": name, "valueFrom": reference}]}


def keys(kind, *entries):
    place = {"name": "common"} if kind == "ConfigMap" else {"path": "common.json"}
    return {"varsFrom": [{"kind": kind, **place, **({"varsKeys": list(entries)} if entries else {})}]}


RENAMED = {
    "by the marker": (keys("ConfigMap", "pw:password", "other"), keys("ConfigMap")),
    "by the other": (keys("File"), keys("File", "password:pw")),
    "by both": (keys("File", "db.pass:password"), keys("File", "db.pass:pw")),
    "within a map": (keys("File", "db.pass:password"), keys("File", "db:pw")),
    "one key": (taken("password", configMapKeyRef={"name": "common", "key": "pw"}), keys("ConfigMap", "pw")),
    "environment": (taken("password", env="PASSWORD"), taken("pw", env="PASSWORD")),
    "text": (taken("password", file="pw.txt"), taken("pw", file="pw.txt")),
}


@pytest.mark.parametrize("way", RENAMED)
def test_the_stacks_may_name_it_differently(work, project, way):
    (work / "a.varsmith.yaml").unlink()
    work.write("common.json", '{"password": "hidden", "db": {"pass": "hidden", "host": "shown"}}')
    work.write("pw.txt", "hidden")
    work.setenv(PASSWORD="hidden")
    work.write("plain/main.tf", variables(pw="", other="", host=""))
    neighbours = {"varsFrom": [*keys("ConfigMap", "other")["varsFrom"], *keys("File", "db.host")["varsFrom"]]}
    marker, other = RENAMED[way]
    if way == "by the other":  # there the marker takes all of the file, but marks one key
        work.write("marks/main.tf", variables(password="sensitive = true", db=""))
    work.manifests(
        config_map("common", pw="hidden", other="shown"),
        layer("neighbours", **neighbours),
        stack("a", module="marks", **marker),
        stack("b", module="plain", layers=["neighbours"], targets=FILE, **other),
    )
    assert work.run("resolve", "b", "--format", "json").json == {"pw": "(sensitive)", "other": "shown", "host": "shown"}
    assert "hidden" not in work.apply("b").text
    assert "hidden" in (work / "out/b.tfvars").read_text()
    assert "- pw = (sensitive)" in work.run("diff", "b@v1", "a").text


def test_an_older_entry_of_the_environment_that_was_computed_from_it(work, project):
    for generation in (1, 2):
        write(work, generation, variables=[{"env": [{"name": "DSN", "computed": "db://${var.password}"}]}])
        work.apply("b")
    text = work.run("promote", "b", "v1", "--auto-approve").text
    assert "DSN" in text
    assert "hidden" not in text
    assert '"hidden-1"' in (work / "out/b.tfvars").read_text()


def test_the_engine_gets_it_and_its_output_is_masked(work, project):
    require("tofu")
    work.write("plain/out.tf", 'output "url" {\n  value = "${var.url} in ${var.region}"\n}\n')
    write(work, 1, workspace="b")
    for arguments in (["-l", "ring=b", "plan", "--format", "markdown"], ["b", "apply", "--auto-approve"]):
        ran = work.run("run", *arguments)
        assert "(sensitive) in north" in ran.out
        assert "hidden" not in ran.text
        assert "the module of stack a marks" in ran.text
    assert "db://me:hidden-1 in north" in work.run("exec", "b", "--", "tofu", "output").text


def test_a_module_in_another_repository_counts(work, project):
    work.write("../remote/main.tf", MARKS)
    work.commit(cwd=work / "../remote")
    write(work, 1, module={"git": {"url": "../remote"}})
    assert work.run("resolve", "c", "--format", "json").json["password"] == "plain-to-see"
    assert not (work / "../home/.cache/varsmith/git").exists()  # c shares nothing with a
    values = work.run("resolve", "b", "--format", "json").json
    assert (values["password"], values["region"]) == ("(sensitive)", "north")


def test_the_other_stacks_sources_are_not_read(work, project):
    source = {"kind": "Command", "command": ["touch", str(work / "ran")], "format": "json"}
    work.manifests(stack("a", {"shares": "yes"}, module="marks", varsFrom=[source]), name="a.varsmith.yaml")
    assert "hidden" not in work.run("explain", "b").text
    assert not (work / "ran").exists()
