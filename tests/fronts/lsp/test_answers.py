"""Hover, completion, navigation and quick fixes."""

import re

from tests.fronts.lsp.conftest import HEAD, LAYER, MODULE, stack_text


def squeezed(text):
    return re.sub(" +", " ", text)


def test_hover_tells_the_type_the_chain_and_how_stacks_differ(project, start):
    editor = start()
    shown = squeezed(editor.hover("prod.tfvars", 'region = "us"\nrepl‸icas = 7\n'))
    assert "replicas: number" in shown
    chain = "wins 7 stack prod prod.tfvars:2\nshadowed 2 layer global varsmith.yaml:7\nshadowed 1 module default"
    assert chain in shown
    assert "2 stack dev\n7 stack prod" in shown
    shown = editor.hover("prod.tfvars", '‸region = "eu"\n')
    assert all(part in shown for part in ("required", "Where it runs.", "The same in all 2 stacks."))


def test_hover_on_an_attribute_a_layer_a_declaration_and_a_field(editor):
    shown = squeezed(editor.hover("dev.tfvars", 'region = "a"\nconfig = {\n  mo‸de = "fast"\n}\n'))
    assert "config.mode: string" in shown
    assert '"fast" stack dev\n"safe" stack prod' in shown
    shown = editor.hover("varsmith.yaml", LAYER.replace("replicas", "repl‸icas"))
    assert "In stack dev:" in shown
    assert "In stack prod:" in shown
    assert 'One of "small", "large", "1.30".' in editor.hover("app/variables.tf", MODULE.replace('"size"', '"si‸ze"'))
    assert "label selector" in editor.hover("varsmith.yaml", LAYER.replace("selector", "sel‸ector"))
    assert editor.hover("dev.tfvars", "# reg‸ion\n") == ""


def test_a_description_and_a_value_stay_text(editor):
    editor.type("app/variables.tf", MODULE.replace("Where it runs.", "![a](https://a.example/a.png) <b>"))
    shown = editor.hover("dev.tfvars", 'reg‸ion = "```"\n')
    assert r"!\[a\](https\://a.example/a.png) \<b\>" in shown
    assert "````text\nwins" in shown


def test_completion_of_names_puts_the_required_first_and_leaves_out_the_given(editor):
    items = editor.completions("dev.tfvars", "replicas = 3\n‸")
    assert list(items) == ["region", "config", "password", "size"]
    assert (items["region"].detail, items["region"].documentation.value) == ("string (required)", "Where it runs.")
    assert editor.completed("dev.tfvars", "re‸", "region") == "region = "
    assert editor.completed("dev.tfvars", 're‸gn = "a"', "region") == 'region = "a"'
    assert not editor.completions("dev.tfvars", "# re‸")
    assert not editor.completions("dev.tfvars", "region = <<EOT\nre‸\nEOT\n")


def test_completion_of_attributes_and_choices(editor):
    assert list(editor.completions("dev.tfvars", 'config = {\n  mode = "a"\n  ‸')) == ["debug", "disks"]
    assert list(editor.completions("dev.tfvars", "config = { disks = [{ gb = 1 }, { ‸ }] }")) == ["gb"]
    assert list(editor.completions("dev.tfvars", "config = { debug = ‸ }")) == ["false", "true"]
    assert list(editor.completions("dev.tfvars", "size = ‸")) == ["1.30", "large", "small"]
    assert editor.completed("dev.tfvars", 'size = "l‸"', "large") == 'size = "large"'


def test_completion_in_each_format_of_values(editor):
    sources = "".join(f"    - {{kind: File, path: v.{suffix}}}\n" for suffix in ("json", "yaml", "env"))
    editor.type("dev.varsmith.yaml", stack_text("dev", sources))
    assert editor.completed("v.json", '{"config": {"mo‸"}}', "mode") == '{"config": {"mode": }}'
    assert editor.completed("v.yaml", "config:\n  disks:\n  - g‸", "gb") == "config:\n  disks:\n  - gb: "
    assert editor.completed("v.yaml", "size: ‸", "1.30") == 'size: "1.30"'
    assert editor.completed("v.env", "TF_VAR_si‸", "size") == "TF_VAR_size="


def test_completion_in_a_manifest(editor):
    def labels(more):
        return set(editor.completions("dev.varsmith.yaml", stack_text("dev", more)))

    editor.type("dev.varsmith.yaml")
    assert {"vars", "targets"} <= labels("  ‸")
    assert not {"module", "varsFrom", "selector"} & labels("  ‸")
    assert {"File", "Sops", "Vault"} <= labels("    - kind: ‸")
    assert "mount" in labels("    - kind: Vault\n      ‸") - labels("    - kind: File\n      ‸")
    assert labels("  deletionPolicy: ‸") == {"retain", "delete"}
    assert "prod" in labels("  dependsOn: [‸]") & labels("    - {kind: Outputs, stack: ‸}")
    assert labels("  layers: [‸]") == {"global"}
    assert labels("  vars:\n    - name: size\n      value: a\n    - name: ‸") == {
        "region",
        "replicas",
        "config",
        "password",
    }
    assert labels("  vars:\n    - {name: size, value: ‸") == {"small", "large", "1.30"}
    assert labels("  vars:\n  - name: config\n    value:\n      mode: a\n      d‸") == {"debug", "disks"}
    assert {"VarStack", "VarLayer"} <= labels(f"---\n{HEAD}kind: ‸")
    new = f"---\n{HEAD}kind: VarStack\nmetadata: {{name: new}}\nspec:\n  module: {{path: app}}\n  vars:\n    - name: ‸"
    assert "region" in labels(new)


def test_the_keys_of_a_config_map_are_variables(editor):
    text = stack_text("dev", "    - {kind: ConfigMap, name: c}\n---\napiVersion: v1\nkind: ConfigMap\n")
    text += "metadata: {name: c}\ndata:\n"
    assert "size: string" in editor.hover("dev.varsmith.yaml", text + "  si‸ze: large\n")
    assert "replicas" in editor.completions("dev.varsmith.yaml", text + "  size: large\n  re‸\n")


def test_the_declaration_and_every_place_that_gives_a_value(editor):
    text = 'region = "eu"\n\nrepl‸icas = 3\n'
    assert editor.definitions("dev.tfvars", text) == ["app/variables.tf:13"]
    givers = ["dev.tfvars:3", "prod.tfvars:2", "varsmith.yaml:7"]
    assert editor.references("dev.tfvars", text) == givers
    assert editor.references("dev.tfvars", text, declaration=True) == ["app/variables.tf:13", *givers]
    assert editor.references("app/variables.tf", MODULE.replace("replicas", "rep‸licas")) == givers


def test_a_key_that_is_taken_under_another_name(editor):
    editor.type("dev.varsmith.yaml", stack_text("dev", '    - {kind: File, path: v.yaml, varsKeys: ["n:replicas"]}'))
    assert editor.definitions("v.yaml", "‸n: 3\n") == ["app/variables.tf:13"]


def test_a_misspelt_name_is_fixed(editor):
    assert editor.fixes("dev.tfvars", 'region = "a"\nsiez‸ = "large" # why\n') == {
        'Change to "size"': 'region = "a"\nsize = "large" # why\n'
    }
    assert editor.fixes("dev.tfvars", 'region = "a"\nconfig = { "moed" = 1 }‸\n') == {
        'Change to "mode"': 'region = "a"\nconfig = { "mode" = 1 }\n'
    }
    assert editor.fixes("dev.tfvars", 'region = "a"\nnothing_like_it‸ = 1\n') == {}
    for wrong, right in (("replicas", "replcas"), ("selector", "selecter")):
        assert editor.fixes("varsmith.yaml", LAYER.replace(wrong, right + "‸")) == {f'Change to "{wrong}"': LAYER}


def test_a_missing_variable_is_added(editor):
    assert editor.fixes("dev.tfvars", '‸size = "large"\r\n') == {'Add "region"': 'size   = "large"\r\nregion = ""\r\n'}
    editor.type("app/variables.tf", re.sub(r'  default += ("small"|null)\n', "", MODULE))
    bare = f"{HEAD}kind: VarStack\nmetadata: {{name: dev}}\nspec:‸\n  module: {{path: app}}\n"
    fixes = editor.fixes("dev.varsmith.yaml", bare)
    assert set(fixes) == {'Add "region"', 'Add "size"'}, "none for the password"
    left = editor.type("dev.varsmith.yaml", fixes['Add "size"'])
    assert sorted(re.search('"(.*)"', each.message)[1] for each in left) == ["password", "region"]


def test_names_inside_a_template(editor):
    def text(template):
        return stack_text("dev", f'  computed:\n    size: "{template}"\n')

    editor.type("varsmith.yaml", LAYER + "  values: {product: shop}\n  locals:\n    prefix: a\n")
    editor.type("dev.varsmith.yaml")
    assert {"var", "local", "label", "stack", "upper"} <= set(editor.completions("dev.varsmith.yaml", text("${‸")))
    assert {"region", "product"} <= set(editor.completions("dev.varsmith.yaml", text("a-${upper(var.‸)}")))
    for begun, names in (("local.", ["prefix"]), ("label.e", ["env"]), ("var.config.", ["debug", "disks", "mode"])):
        assert list(editor.completions("dev.varsmith.yaml", text(f"${{{begun}‸}}"))) == names
    assert editor.completed("dev.varsmith.yaml", text("${var.re‸}"), "region") == text("${var.region}")
    assert "region" not in editor.completions("dev.varsmith.yaml", text("$${var.‸"))
    assert editor.definitions("dev.varsmith.yaml", text("${local.pre‸fix}")) == ["varsmith.yaml:10"]
    assert editor.definitions("dev.varsmith.yaml", text("${var.re‸gion}")) == ["app/variables.tf:1"]
    assert '"eu"' in editor.hover("dev.varsmith.yaml", text("${var.re‸gion}"))
