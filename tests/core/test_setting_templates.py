"""Templates in the settings of layers and stacks."""

import jsonschema
import pytest

from tests.support import config_map, layer, stack, variables


def test_settings_follow_the_stacks_labels_and_locals(work):
    work.write("web/main.tf", variables(a="", b="", c="", d=""))
    for env in ("dev", "prod"):
        work.write(f"{env}.tfvars", f'a = "{env}"')
    work.setenv(B_DEV="b")
    own = {
        "module": {"path": "${label.app}"},
        "layers": ["${local.tier}"],
        "targets": [{"file": {"path": "out/${local.file}"}}],
    }
    shared = layer(
        "shared",
        selector={},
        locals={"tier": "tier-${label.env}", "file": "${stack.name}.tfvars"},
        varsFrom=[{"kind": "File", "path": "${label.env}.tfvars"}, {"kind": "ConfigMap", "name": "${label.app}-c"}],
        vars=[{"name": "b", "valueFrom": {"env": "B_${upper(label.env)}"}}],
    )
    documents = [shared, layer("tier-dev", values={"d": "d"}), stack("one", {"env": "dev", "app": "web"}, **own)]
    work.manifests(*documents, config_map("web-c", c="c"))
    assert work.values("one") == {"a": "dev", "b": "b", "c": "c", "d": "d"}
    work.run("check", "--strict")
    work.apply()
    assert 'a = "dev"' in (work / "out/one.tfvars").read_text()
    for document in documents:
        jsonschema.validate(document, work.run("schema").json)


def test_stacks_do_not_share_a_layers_sources_unless_they_are_the_same(work):
    for env in "ab":
        work.write(f"{env}.tfvars", f'x = "{env}"')
    work.manifests(
        layer("l", selector={}, varsFrom=[{"kind": "File", "path": "${label.env}.tfvars"}]),
        *(stack(env, {"env": env}, targets=[{"file": {"path": "${stack.name}.out.tfvars"}}]) for env in "ab"),
    )
    work.apply()
    assert all(f'x = "{env}"' in (work / f"{env}.out.tfvars").read_text() for env in "ab")


@pytest.mark.parametrize("name", ["${HOME}.tfvars", "${var..tfvars", "$${label.env}.tfvars"])
def test_text_that_refers_to_no_root_keeps_its_meaning(work, name):
    work.write(name, "x = 1")
    work.manifests(stack(varsFrom=[{"kind": "File", "path": name}]))
    assert work.values() == {"x": 1}


def test_a_target_may_wait_for_the_values_and_is_still_released(work):
    work.manifests(stack(values={"env": "dev"}, targets=[{"file": {"path": "${var.env}.tfvars"}}]))
    work.setenv(TF_VAR_env="shell")
    work.apply()
    assert [path.name for path in work.folder.glob("*.tfvars")] == ["dev.tfvars"]
    work.run("release", "app", "--delete", "--auto-approve")
    assert not list(work.folder.glob("*.tfvars"))


@pytest.mark.parametrize(("second", "code"), [("b", 0), ("a", 1)])
def test_two_stacks_states_are_compared_once_computed(work, second, code):
    work.write("m/main.tf", variables(env="") + 'terraform {\nbackend "local" {}\n}\n')
    work.manifests(
        *(
            stack(name, module="m", values={"env": env}, backendConfig={"path": "${var.env}.tfstate"})
            for name, env in (("one", "a"), ("two", second))
        )
    )
    assert ("would share one state" in work.run("exec", "one", "--", "true", code=code).err) == bool(code)


SECRET = [{"name": "s", "value": "hunter2", "sensitive": True}]


@pytest.mark.parametrize(
    ("spec", "told"),
    [
        ({"varsFrom": [{"kind": "File", "path": "${var.a}.tfvars"}]}, "cannot depend on var"),
        ({"module": {"path": "${try(local.l, 1)}"}, "locals": {"l": "${var.a}"}}, "cannot depend on var"),
        ({"vars": [{"name": "b", "valueFrom": {"env": "${var.a}"}}]}, "cannot depend on var"),
        ({"module": {"path": "${label.absent}"}}, "there is no label.absent"),
        ({"workspace": "not valid ${stack.name}"}, '"workspace" is not valid'),
        ({"workspace": "${[stack.name]}"}, "must be text"),
        ({"targets": [{"file": {"path": "${var.a}.txt"}}]}, '"path" is not valid'),
        ({"vars": SECRET, "workspace": "${var.s}"}, "cannot be made from a sensitive value"),
        ({"vars": SECRET, "backendConfig": {"key": "${upper(var.s)}"}}, "cannot be made from a sensitive value"),
    ],
)
def test_a_faulty_setting_fails_its_own_stack_alone(work, spec, told):
    work.manifests(stack("bad", values={"a": "x"}, **spec), stack("good", values={"a": "x"}))
    ran = work.run("check", "bad", code=1)
    assert told in ran.err
    assert "varsmith.yaml:" in ran.err
    assert "hunter2" not in ran.text.lower()
    work.run("check", "good")
