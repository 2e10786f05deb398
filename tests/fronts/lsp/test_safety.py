"""Opening a folder runs nothing and shows no secret, and no text brings the server down."""

import os
import random
import socket
import subprocess
import sys

import pytest

from tests.fronts.lsp.conftest import LAYER, MODULE, stack_text
from tests.support import COMMAND, layer, stack

SECRET = "hunter2-hunter2"


def test_nothing_is_run_reached_or_written(work, start, tmp_path):
    for program in ("sops", "git", "tofu", "terraform", "ssh", "kubectl"):
        work.write(f"../bin/{program}", f"#!/bin/sh\necho {program} >> {tmp_path}/ran\n").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as service:
        url = f"http://127.0.0.1:{service.getsockname()[1]}"
        cluster = f"clusters: [{{name: c, cluster: {{server: '{url}'}}}}]\nusers: [{{name: c, user: {{}}}}]\n"
        context = "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: c}}]\n"
        kubeconfig = work.write("../kubeconfig", cluster + context)
        work.setenv(PATH=tmp_path / "bin", VAULT_ADDR=url, VAULT_TOKEN="t", TFE_TOKEN="t", KUBECONFIG=kubeconfig)
        work.write("app/main.tf", MODULE)
        work.write("sealed/main.tf", 'output "region" { value = "a" }')
        work.write("sealed/terraform.tfstate", '{"encrypted_data": "x", "encryption_version": "v0"}')
        work.write("secrets.yaml", "sops: {}\n")
        sources = [
            {"kind": "Sops", "path": "secrets.yaml"},
            {"kind": "Command", "command": [str(tmp_path / "bin/sops")], "format": "json"},
            {"kind": "Vault", "path": "a"},
            {"kind": "Vault", "path": "a", "address": url},
            {"kind": "ConfigMap", "name": "elsewhere"},
            {"kind": "Outputs", "module": "app"},
            {"kind": "Outputs", "workspace": {"organization": "o", "name": "w", "address": url}},
        ]
        work.manifests(
            *(stack(f"s{n}", module="app", varsFrom=[source]) for n, source in enumerate(sources)),
            stack("env", module="app", vars=[{"name": "region", "valueFrom": {"env": "UNSET"}}]),
            stack("fetched", module={"git": {"url": f"{url}/a.git"}}),
            stack("cloned", module={"git": {"url": "./app"}}),
            stack("sealed", module="sealed", workspace="default"),
            stack("reader", module="app", varsFrom=[{"kind": "Outputs", "stack": "sealed"}]),
            stack("pinned", module="app", pin="abcdef1", vars={"region": "a"}),
            stack("hosted", module="app", targets=[{"workspace": {"organization": "o", "name": "w", "address": url}}]),
        )
        before = set(tmp_path.rglob("*"))
        editor = start()
        editor.type("varsmith.yaml")
        assert editor.codes("varsmith.yaml")[::-1] == [*["unread"] * 12, "unknown-value"]
        assert editor.codes("app/main.tf") == ["unknown"], "what is not read is not called missing"
        assert set(tmp_path.rglob("*")) == before
        service.setblocking(False)
        with pytest.raises(BlockingIOError):
            service.accept()


def test_discovery_does_not_ask_git(work, start, tmp_path):
    work.write("app/main.tf", MODULE)
    work.write("app/envs/prod.tfvars", 'region = "a"\n')
    work.commit()
    work.write(".gitignore", "*.tfvars\n")
    work.write("../bin/git", f"#!/bin/sh\necho >> {tmp_path}/ran\n").chmod(0o755)
    work.setenv(PATH=tmp_path / "bin")
    assert [each.code for each in start().type("app/envs/prod.tfvars", "region = []\n")] == ["type"]
    assert not (tmp_path / "ran").exists()


def test_a_pipe_as_a_source_does_not_hang_it(editor, project):
    os.mkfifo(project / "pipe.tfvars")
    (found,) = editor.type("dev.varsmith.yaml", stack_text("dev", "    - {kind: File, path: pipe.tfvars}\n"))
    assert "pipe or a device" in found.message


def test_no_sensitive_value_is_shown(editor, project):
    project.write("prod.tfvars", f'region = "a"\npassword = "{SECRET}"\n')
    marked = f"  vars:\n    - {{name: config, value: {{mode: {SECRET}}}, sensitive: true}}\n"
    project.write("prod.varsmith.yaml", stack_text("prod", marked))
    shown = [
        editor.hover("dev.tfvars", f'region = "a"\npass‸word = "{SECRET}"\n'),
        editor.hover("dev.tfvars", f'region = "a"\nconfig = {{ mo‸de = "{SECRET}" }}\n'),
        editor.hover("app/variables.tf", MODULE.replace("password", "pass‸word")),
    ]
    assert all("(sensitive)" in each for each in shown)
    found = editor.type("dev.tfvars", f'region = "a"\npassword = {{ {SECRET} = "{SECRET}" }}\n')
    assert found
    assert SECRET not in repr([shown, found])


def test_no_value_is_shown_while_the_layer_that_may_mark_it_is_faulty(editor, project):
    project.write("varsmith.yaml", LAYER + "    - {name: region, value: a, sensitive: true, oops: 1}\n")
    shown = editor.hover("dev.tfvars", f'reg‸ion = "{SECRET}"\n')
    assert "region: string" in shown
    assert SECRET not in shown


def test_no_value_is_shown_while_the_module_that_may_mark_it_is_faulty(editor, project):
    project.write("other/main.tf", 'variable "region" {\n  sensitive = true\n')
    project.manifests(stack("other", module="other"), name="other.varsmith.yaml")
    project.manifests(layer("all", selector={}, values={"region": SECRET}))
    shown = editor.hover("dev.tfvars", 'reg‸ion = "own"\n')
    assert "layer all" in shown
    assert SECRET not in shown


TEXTS = {
    "dev.tfvars": 'region = "é😀"\r\nconfig = { disks = [{ gb = 1 }], "mode" = <<E\n${a}\nE\n} /* c */\nsize = f(1)\n',
    "dev.varsmith.yaml": stack_text(
        "dev", '  vars:\n  - name: config\n    value: &a {mode: "${var.size}"}\n  - name: size\n    value: |\n     a\n'
    ),
    "varsmith.yaml": LAYER,
    "app/variables.tf": MODULE,
}


@pytest.mark.parametrize("name", TEXTS)
def test_half_typed_text_is_answered(editor, name):
    chance, whole = random.Random(name), TEXTS[name]
    editor.type(name)
    for _ in range(25):
        cut = chance.randrange(len(whole))
        rest = chance.choice(["", whole[cut:], whole[cut + chance.randrange(12) :]])
        text = whole[:cut] + chance.choice(["", *"\"'{[(:-\n\t\0#$", "${", "---\n"]) + "‸" + rest
        for ask in (editor.hover, editor.completions, editor.references, editor.fixes):
            ask(name, text)
        assert "internal" not in {each.code for found in editor.all_diagnostics().values() for each in found}, text
    editor.close(name)
    editor.type("prod.tfvars")
    assert not editor.all_diagnostics()


def test_runaway_nesting_is_answered(editor):
    for name, text in (("dev.tfvars", "a = " + "[" * 50_000), ("varsmith.yaml", "- " * 50_000)):
        assert not editor.completions(name, text + "‸")
        assert editor.codes(name) == ["limit"]


def test_without_the_extra_it_says_how_to_install_it(work):
    program = "import sys; sys.modules['pygls'] = None; from varsmith.__main__ import command; command()"
    done = subprocess.run([sys.executable, "-c", program, "lsp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "pip install '.[lsp]'" in done.stderr


def test_it_ends_when_the_editor_goes_away(work):
    done = subprocess.run([*COMMAND, "lsp"], input="", capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "")
