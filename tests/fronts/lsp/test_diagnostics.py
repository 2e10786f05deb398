"""The findings of `check`, on unsaved text."""

import pytest
from lsprotocol import types

from tests.fronts.lsp.conftest import HEAD, LAYER, MODULE, stack_text
from tests.support import stack, variables


def test_a_finding_follows_the_unsaved_text_and_goes_with_it(editor, project):
    assert editor.type("prod.tfvars") == []
    (found,) = editor.type("prod.tfvars", 'region = "us"\nreplicas = "many"\n')
    assert (found.code, found.severity, found.source) == ("type", types.DiagnosticSeverity.Error, "varsmith")
    assert editor.covered("prod.tfvars", found.range) == '"many"'
    assert "stack prod" in found.message
    assert "many" not in (project / "prod.tfvars").read_text()
    editor.close("prod.tfvars")
    editor.until(lambda: not editor.all_diagnostics())


def test_the_findings_are_those_of_check(editor, project):
    project.write("prod.tfvars", 'region = []\nreplicas = 2\nregoin = "x"\nconfig = { moed = "fast" }\n')
    project.write("dev.tfvars", "size = 1.30\n")
    project.write("app/forgotten.tfvars", "")
    project.write("idle.varsmith.yaml", f"{HEAD}kind: VarLayer\nmetadata: {{name: idle}}\n")
    checked = project.run("check", "--offline", "--format", "json", code=1).json["problems"]
    editor.type("prod.tfvars")
    shown = {
        (name, each.range.start.line + 1, each.range.start.character + 1, each.code)
        for name, found in editor.all_diagnostics().items()
        for each in found
        if not each.related_information
    }
    assert shown == {(each["file"], each["line"], each["column"], each["code"]) for each in checked}
    assert {"type", "undeclared", "missing", "idle-override", "unused-layer", "unloaded-file"} < {s[3] for s in shown}


def test_an_edit_of_the_module_shows_in_the_files_that_it_affects(editor):
    editor.type("app/variables.tf", MODULE.replace("type    = number\n  default = 1", "type = list(string)"))
    assert {name: editor.codes(name) for name in editor.all_diagnostics()} == {
        "prod.tfvars": ["type"],
        "varsmith.yaml": ["type"],
    }
    editor.type("app/variables.tf", MODULE)
    assert not editor.all_diagnostics()


def test_an_edit_of_a_layer_shows_in_the_stacks_that_take_it(editor):
    editor.type("varsmith.yaml", LAYER.replace("value: 2", "value: 2, final: true"))
    assert list(editor.all_diagnostics()) == ["prod.tfvars"]
    assert editor.codes("prod.tfvars") == ["final"]


def test_a_missing_variable_shows_at_its_declaration_and_where_it_belongs(editor):
    (found,) = editor.type("dev.tfvars", "# nothing\n")
    assert found.code == "missing"
    assert found.related_information[0].location.uri == editor.uri("app/variables.tf")
    assert editor.codes("app/variables.tf") == ["missing"]


def test_a_manifest_that_was_never_saved_counts(editor):
    assert [each.code for each in editor.type("qa.varsmith.yaml", stack_text("qa"))] == ["not-found"]
    editor.type("qa.tfvars", 'region = "qa"\n')
    assert not editor.all_diagnostics()


def test_a_half_typed_layer_is_one_finding(editor):
    editor.type("varsmith.yaml", LAYER + "    - {name: region, value: eu}\n")
    editor.type("dev.tfvars", "")
    editor.type("varsmith.yaml", LAYER + "    - {name: region, value: eu}\n    - {na")
    assert {name: editor.codes(name) for name in editor.all_diagnostics()} == {"varsmith.yaml": ["syntax"]}


def test_changes_on_the_disk_are_noticed(editor, project):
    editor.type("prod.tfvars")
    project.write("dev.tfvars", "region = []\n")
    project.write("more/qa.varsmith.yaml", stack_text("qa").replace("path: app", "path: ../app"))
    editor.until(lambda: set(editor.all_diagnostics()) == {"dev.tfvars", "more/qa.varsmith.yaml"})
    (project / "dev.varsmith.yaml").unlink()
    project.write("more/qa.tfvars", 'region = "qa"\n')
    editor.until(lambda: not editor.all_diagnostics())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_are_right_beyond_ascii(project, start, encoding):
    editor = start(encoding=encoding)
    for mark, end in (("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")):
        for first in ("", f"# é\u2028😀\x0c{end}"):
            (found,) = editor.type("dev.tfvars", f'{mark}{first}/* 😀é */ replicas = "ü😀"{end}region = "a"{end}')
            assert editor.covered("dev.tfvars", found.range) == '"ü😀"'
    assert "region: string" in editor.hover("dev.tfvars", '/* 😀😀😀😀😀😀😀😀 */ reg‸ion = "a"\n')
    entry = "  vars: [{description: 😀é, name: config, value: {moed: a}}]\n"
    (found,) = editor.type("dev.varsmith.yaml", stack_text("dev", entry).replace("\n", "\r\n"))
    assert editor.covered("dev.varsmith.yaml", found.range) == "moed"


def test_a_module_with_no_project(work, bare_editor):
    work.write("variables.tf", MODULE)
    editor = bare_editor
    assert [each.code for each in editor.type("terraform.tfvars", 'region = "a"\nreplicas = true\n')] == ["type"]
    assert "replicas" in editor.completions("terraform.tfvars", 'region = "a"\nrep‸')


def test_var_files_are_paired_with_their_module_by_discovery(work, start):
    work.write("components/app/variables.tf", MODULE)
    work.write("environments/app/dev.tfvars", 'region = "eu"\n')
    prod = work.write("environments/app/prod.tfvars", 'region = "us"\n').relative_to(work.folder)
    editor = start()
    assert editor.type(prod) == []
    assert [each.code for each in editor.type(prod, 'replicas = "x"\nsize = "large"\n')] == ["type", "missing"]
    assert [each.code for each in editor.type(prod, 'size = "large"\nreg')] == ["syntax"]
    assert "region" in editor.completions(prod, 'size = "large"\nreg‸')
    assert "2 values among 2 stacks" in editor.hover(prod, 'reg‸ion = "us"\n')


def test_a_file_that_no_stack_takes_is_checked_against_the_module_beside_it(editor):
    found = editor.type("app/extra.tfvars", 'replicas = "x"\nregoin = 1\n')
    assert sorted(each.code for each in found) == ["type", "undeclared", "unloaded-file"]
    assert [each.code for each in editor.type("elsewhere/a.tfvars", "a = [")] == ["syntax"]
    assert editor.type("elsewhere/a.tfvars", "a = 1\n") == []


def test_backend_settings_are_not_taken_for_values(work, bare_editor):
    work.write("variables.tf", MODULE)
    assert bare_editor.type("backend.tfvars", 'bucket = "b"\nkey = "k"\n') == []


def test_in_a_large_project_the_advice_follows_the_errors(work, bare_editor):
    work.write("app/main.tf", variables(size="type = number"))
    work.manifests(*(stack(f"s{n}", module="app", vars={"size": n}) for n in range(60)))
    work.write("a.tfvars", "")
    work.manifests(stack("a", module="app", varsFrom=[{"kind": "File", "path": "a.tfvars"}]), name="a.varsmith.yaml")
    editor = bare_editor
    editor.type("a.tfvars", 'size = "x"\nsiez = 1\n')
    editor.until(lambda: editor.codes("a.tfvars") == ["type", "undeclared"])
    found = editor.type("a.tfvars", "# moved down\nsize = 1\nsiez = 1\n")
    assert [editor.covered("a.tfvars", each.range) for each in found] == ["siez"]


def test_a_rule_is_checked_with_no_engine_and_through_a_template(editor):
    (found,) = editor.type("dev.tfvars", 'region = "huge"\nsize = "huge"\n')
    assert (found.code, editor.covered("dev.tfvars", found.range)) == ("validation", '"huge"')
    assert "No such size." in found.message
    editor.type("dev.tfvars", 'region = "huge"\n')
    editor.type("dev.varsmith.yaml", stack_text("dev", '  computed: {size: "${var.region}"}\n'))
    assert editor.codes("dev.varsmith.yaml") == ["validation"]
    editor.type("dev.tfvars", 'region = "large"\n')
    assert not editor.all_diagnostics()


def test_the_outputs_of_another_stack_are_checked_and_follow_its_state(editor, project):
    project.write("net/main.tf", 'output "replicas" { value = "many" }')
    project.manifests(stack("net", module="net", workspace="default"), name="net.varsmith.yaml")
    text = stack_text("dev", "    - {kind: Outputs, stack: net, varsKeys: [replicas]}\n")
    assert [each.code for each in editor.type("dev.varsmith.yaml", text.replace("[replicas", "[oops"))] == ["not-found"]
    assert [each.code for each in editor.type("dev.varsmith.yaml", text)] == ["unknown-value"]
    assert "(known after net is applied)" in editor.hover("dev.varsmith.yaml", text + "  values: {repl‸icas: 3}\n")
    project.write(
        "net/terraform.tfstate", '{"version": 4, "outputs": {"replicas": {"value": "many", "type": "string"}}}'
    )
    editor.until(lambda: "type" in editor.codes("dev.varsmith.yaml"))


def test_a_module_whose_file_is_a_link(editor, project):
    (project / "app/variables.tf").rename(project / "common.tf")
    (project / "app/variables.tf").symlink_to("../common.tf")
    assert editor.references("common.tf", MODULE.replace("region", "reg‸ion")) == ["dev.tfvars:1", "prod.tfvars:1"]
