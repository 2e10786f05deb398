"""The stacks of a VarStackSet."""

import pytest

from tests.fronts.lsp.conftest import HEAD

SET = f"""\
{HEAD}kind: VarStackSet
metadata: {{name: shop}}
spec:
  paths: "envs/{{env}}.tfvars"
  template:
    module: {{path: app}}
    varsFrom:
      - {{kind: File, path: "envs/${{label.env}}.tfvars"}}
"""


@pytest.fixture(autouse=True)
def generated(project):
    project.write("shop.varsmith.yaml", SET)
    for name in ("a", "b"):
        project.write(f"envs/{name}.tfvars", f'region = "{name}"\n')


def test_a_new_file_makes_a_stack_before_it_is_saved(editor):
    (found,) = editor.type("envs/c.tfvars", "")
    assert (found.code, "stack shop-c" in found.message) == ("missing", True)
    assert editor.fixes("envs/c.tfvars", "‸") == {'Add "region"': 'region = ""\n'}
    assert "5 values among 5 stacks" in editor.hover("envs/c.tfvars", 'reg‸ion = "c"\n')


def test_the_template_is_a_stack_spec(editor):
    def labels(more):
        return set(editor.completions("shop.varsmith.yaml", SET + more))

    editor.type("shop.varsmith.yaml")
    assert {"matrix", "exclude"} <= labels("  ‸")
    assert {"values", "targets"} <= labels("    ‸")
    assert {"size", "replicas"} <= labels("    values:\n      ‸")
    assert labels('    workspace: "${label.‸') == {"env"}
    assert labels('  name: "${label.‸}"') == {"env"}
    (found,) = editor.type("shop.varsmith.yaml", SET + '    computed: {replicas: "${label.env}"}\n')
    assert "stacks shop-a, shop-b" in found.message


def test_a_template_that_is_shadowed_is_not_called_invalid(editor):
    editor.type("shop.varsmith.yaml", SET + '    computed: {region: "${label.env}"}\n')
    assert "(not computed)" in editor.hover("envs/a.tfvars", 'reg‸ion = "a"\n')
