"""Which var files go with which modules."""

import pytest

from tests.model.layouts import S3, backends, discovered, lay_out, module, pairs, readers, unpaired, values
from varsmith.model.discovery.pairing import discover
from varsmith.model.files.disk import DiskFiles

APP = {"app/main.tf": module("size", optional=["zone", "tags"])}
SIZE = values("size")


@pytest.mark.parametrize(
    "pattern",
    [
        "app/{}.tfvars",
        "app/envs/{}.tfvars",
        "app/any-name/{}.tfvars",
        "app/env/{}/terraform.tfvars",
        "app/env/{}/values.auto.tfvars",
        "app/accounts/{0}/{0}.tfvars",
        "environments/app/{}.tfvars",
        "environments/{}/app.tfvars",
        "environments/{}/app/terraform.tfvars",
        "vars/app-{}.tfvars",
        "vars/{}.app.tfvars",
        "environments/{0}/{0}.tfvars",
    ],
)
@pytest.mark.parametrize("names", [("dev", "test"), ("north", "south")])
def test_one_stack_for_each_environment(work, pattern, names):
    found = discovered(work, APP | {pattern.format(name): SIZE for name in names})
    assert pairs(found) == {f"app-{name}": ["app", pattern.format(name)] for name in names}
    assert [stack.labels for stack in found.stacks] == [{"component": "app", "env": name} for name in names]
    assert not found.unpaired


def test_json_files_and_a_module_at_the_root(work):
    found = discovered(work, {"main.tf": module("size"), "config/prod.tfvars.json": '{"size": 1}'})
    assert pairs(found) == {"prod": [".", "config/prod.tfvars.json"]}


def test_a_folder_named_for_a_module_goes_to_that_module_alone(work):
    layout = {f"components/{name}/main.tf": module("size") for name in ("net", "net-dns")}
    layout |= {f"environments/{name}/prod.tfvars": SIZE for name in ("net", "net-dns", "removed")}
    found = discovered(work, layout)
    assert pairs(found) == {
        "net-prod": ["components/net", "environments/net/prod.tfvars"],
        "net-dns-prod": ["components/net-dns", "environments/net-dns/prod.tfvars"],
    }
    assert unpaired(found) == {"environments/removed/prod.tfvars": "ORPHAN"}


def test_modules_of_one_name_are_told_apart_by_the_path_or_not_at_all(work):
    layout = {f"{cloud}/net/main.tf": module("size", backend=S3) for cloud in ("aws", "gcp")}
    found = discovered(work, layout | {"vars/aws/net/prod.tfvars": SIZE, "vars/net/dev.tfvars": SIZE})
    assert pairs(found) == {"aws-net-prod": ["aws/net", "vars/aws/net/prod.tfvars"], "gcp-net": ["gcp/net"]}
    assert unpaired(found) == {"vars/net/dev.tfvars": "AMBIGUOUS"}


def test_shared_files_go_to_each_module_that_declares_some_of_them(work):
    layout = {f"components/{name}/main.tf": module("env", f"{name}_size") for name in "abc"}
    layout["components/other/main.tf"] = module("unrelated", backend=S3)
    shared = values("env", "a_size", "b_size", "c_size")
    found = discovered(work, layout | {f"environments/{env}/{env}.tfvars": shared for env in ("dev", "prod")})
    assert set(pairs(found)) == {"other", *(f"{name}-{env}" for name in "abc" for env in ("dev", "prod"))}
    assert pairs(found)["b-prod"] == ["components/b", "environments/prod/prod.tfvars"]


def test_a_shared_file_that_lacks_one_variable_is_a_stack_and_one_that_lacks_a_rare_few_is_not(work):
    layout = {"components/a/main.tf": module("env", "size"), "components/b/main.tf": module("env", "x", "y")}
    layout |= {"envs/dev.tfvars": values("env"), "envs/qa.tfvars": values("env", "size")}
    found = discovered(work, layout | {"envs/prod.tfvars": values("env", "size", "x", "y")})
    assert set(pairs(found)) == {"a-dev", "a-qa", "a-prod", "b-prod"}
    assert [(each.module.name, each.file.name, each.lacking) for each in found.undeployed] == [
        ("b", "dev.tfvars", ("x", "y")),
        ("b", "qa.tfvars", ("x", "y")),
    ]


def test_a_shared_file_lies_beneath_a_modules_own_only_if_it_adds_to_it(work):
    layout = {"envs/prod.tfvars": values("env", "region"), "a/main.tf": module("env", "region", "size")}
    layout |= {"a/prod.tfvars": SIZE, "b/main.tf": module("env", "region"), "b/prod.tfvars": values("env", "region")}
    assert pairs(discovered(work, layout)) == {
        "a-prod": ["a", "envs/prod.tfvars", "a/prod.tfvars"],
        "b-prod": ["b", "b/prod.tfvars"],
    }


def test_the_files_of_a_module_that_is_gone_go_to_no_neighbour(work):
    layout = {f"src/{name}/main.tf": module("size", backend=S3) for name in "abc"}
    layout |= {f"src/{name}/env/dev/terraform.tfvars": SIZE for name in ("a", "b", "gone")}
    found = discovered(work, layout)
    assert pairs(found)["c"] == ["src/c"]
    assert list(unpaired(found)) == ["src/gone/env/dev/terraform.tfvars"]


def test_an_environment_with_its_own_configuration_stands_alone(work):
    layout = {f"envs/{env}/main.tf": module("size", calls=["../../modules/app"]) for env in ("prod", "test")}
    found = discovered(work, layout | {"modules/app/main.tf": module("size"), "envs/prod/terraform.tfvars": SIZE})
    assert pairs(found) == {"prod": ["envs/prod"], "test": ["envs/test"]}
    prod, test = found.stacks
    assert (prod.labels, prod.unsupplied) == ({"env": "prod"}, ())
    assert test.unsupplied == ("size",)


def test_such_an_environment_takes_no_other_ones_file(work):
    layout = {f"live/{env}/main.tf": module("size", backend=S3) for env in ("dev", "prod")}
    found = discovered(work, layout | {f"vars/{env}.tfvars": SIZE for env in ("dev", "prod", "qa")})
    assert pairs(found) == {"dev": ["live/dev", "vars/dev.tfvars"], "prod": ["live/prod", "vars/prod.tfvars"]}
    assert list(unpaired(found)) == ["vars/qa.tfvars"]


@pytest.mark.parametrize(
    "common", ["app/envs/common", "app/envs/global", "app/shared", "app/envs/defaults", "app/envs/common/terraform"]
)
def test_a_common_file_is_a_weaker_one_of_its_siblings(work, common):
    layout = {f"{common}.tfvars": values("zone"), "app/envs/dev.tfvars": SIZE, "app/envs/shared-services.tfvars": SIZE}
    assert pairs(discovered(work, APP | layout)) == {
        f"app-{env}": ["app", f"{common}.tfvars", f"app/envs/{env}.tfvars"] for env in ("dev", "shared-services")
    }


def test_common_files_reach_only_what_lies_beneath_them(work):
    layout = {"global.tfvars": values("tags"), "app/envs/prod/common.tfvars": values("zone")}
    found = discovered(work, APP | layout | {f"app/envs/{env}/eu.tfvars": SIZE for env in ("dev", "prod")})
    assert pairs(found) == {
        "app-dev-eu": ["app", "global.tfvars", "app/envs/dev/eu.tfvars"],
        "app-prod-eu": ["app", "global.tfvars", "app/envs/prod/common.tfvars", "app/envs/prod/eu.tfvars"],
    }


def test_the_pieces_of_one_environment_make_one_stack(work):
    layout = {"app/dev.tfvars": SIZE, "app/dev.secrets.tfvars": values("zone")}
    layout |= {"app/prod/compute.tfvars": SIZE, "app/prod/network.tfvars": values("zone")}
    layout |= {"app/qa.tfvars": values("zone"), "app/qa/eu.tfvars": SIZE, "app/qa/us.tfvars": SIZE}
    assert pairs(discovered(work, APP | layout)) == {
        "app-dev": ["app", "app/dev.tfvars", "app/dev.secrets.tfvars"],
        "app-prod": ["app", "app/prod/compute.tfvars", "app/prod/network.tfvars"],
        "app-qa-eu": ["app", "app/qa.tfvars", "app/qa/eu.tfvars"],
        "app-qa-us": ["app", "app/qa.tfvars", "app/qa/us.tfvars"],
    }


def test_what_cannot_be_paired_is_listed_with_the_reason(work):
    layout = {
        "app/main.tf": module("size", optional=["zone"], calls=["../lib"]),
        "app/prod.tfvars": SIZE,
        "app/secrets.tfvars": values("zone"),
        "app/stray.tfvars": values("a", "b", "c"),
        "app/example.tfvars": SIZE,
        "app/prod.tfvars.example": SIZE,
        "app/tests/basic.tfvars": SIZE,
        "lib/main.tf": module("size"),
        "lib/dev.tfvars": SIZE,
        "examples/full/main.tf": module("size", calls=["../../app"]),
        "examples/full/dev.tfvars": SIZE,
        "test/case/main.tf": module(),
        "modules/unused/main.tf": module(),
        "team/varsmith.yaml": "",
        "team/main.tf": module(),
        "team/dev.tfvars": SIZE,
    }
    found = discovered(work, layout)
    assert pairs(found) == {"app-prod": ["app", "app/prod.tfvars"]}
    assert unpaired(found) == {
        "app/secrets.tfvars": "FRAGMENT",
        "app/stray.tfvars": "FOREIGN_KEYS",
        "app/example.tfvars": "EXAMPLE",
        "app/tests/basic.tfvars": "FIXTURE",
        "lib/dev.tfvars": "CALLED",
        "examples/full/dev.tfvars": "EXAMPLE",
        "team/dev.tfvars": "OTHER_PROJECT",
    }


def test_mistakes_do_not_hide_an_environment(work):
    layout = {"app/dev.tfvars": values("szie"), "app/prod.tfvars": "size = [", "app/qa.tfvars": ""}
    found = discovered(work, APP | layout | {"broken/main.tf": "variable {", "broken/dev.tfvars": SIZE})
    assert set(pairs(found)) == {"app-dev", "app-prod", "app-qa", "broken-dev"}


def test_a_folder_that_only_lends_its_files_is_no_module(work):
    lay_out(work, {"envs/variables.tf": module("size"), "envs/prod.tfvars": SIZE, "parts/a/main.tf": S3})
    (work / "parts/a/variables.tf").symlink_to("../../envs/variables.tf")
    (work / "parts/a/loop").symlink_to("..")
    assert pairs(discovered(work, {})) == {"a-prod": ["parts/a", "envs/prod.tfvars"]}


@pytest.mark.parametrize(
    "pattern",
    [
        "app/envs/{}.backend.tfvars",
        "app/envs/backend-{}.conf",
        "app/backends/{}.tfvars",
        "app/backends/{}.hcl",
        "app/{}.s3.tfbackend",
        "app/envs/{}/backend.tfvars",
    ],
)
def test_backend_settings_are_not_values(work, pattern):
    layout = {"app/main.tf": module("size", "bucket", backend=S3)}
    for env in ("dev", "prod"):
        layout |= {f"app/envs/{env}.tfvars": SIZE, pattern.format(env): values("bucket", "key")}
    found = discovered(work, layout)
    assert pairs(found) == {f"app-{env}": ["app", f"app/envs/{env}.tfvars"] for env in ("dev", "prod")}
    assert backends(found) == {f"app-{env}": [pattern.format(env)] for env in ("dev", "prod")}


def test_no_stack_gets_a_backend_file_that_may_be_anothers(work):
    layout = {"app/dev.tfvars": SIZE, "app/prod.tfvars": SIZE}
    layout |= {"app/backend.tfvars": values("bucket"), "app/backend-prod.tfvars": values("bucket")}
    found = discovered(work, APP | layout)
    assert backends(found) == {"app-dev": [], "app-prod": ["app/backend-prod.tfvars"]}
    assert unpaired(found) == {"app/backend.tfvars": "BACKEND"}


def test_a_module_called_backend_has_values_too(work):
    layout = {"backend/main.tf": module("size", "region"), "envs/prod/backend.tfvars": values("size", "zone", "region")}
    assert pairs(discovered(work, layout)) == {"backend-prod": ["backend", "envs/prod/backend.tfvars"]}


def test_backend_files_alone_name_environments(work):
    layout = {"app/main.tf": S3} | {f"app/{env}.tfbackend": values("key") for env in ("dev", "prod")}
    assert backends(discovered(work, layout)) == {"app-dev": ["app/dev.tfbackend"], "app-prod": ["app/prod.tfbackend"]}


def test_what_git_ignores_is_passed_over_unless_it_is_tracked(work):
    layout = {
        ".gitignore": "*.tfvars\n!dev.tfvars\n/build/\n!\n[z-a]\n",
        "app/.gitignore": "!qa.tfvars\n",
        ".git/HEAD": "",
    }
    layout |= {f"app/{env}.tfvars": SIZE for env in ("dev", "qa", "prod", "mine")} | {"build/main.tf": module()}
    found = discovered(work, APP | layout, tracked=[work / "app/prod.tfvars"])
    assert set(pairs(found)) == {"app-dev", "app-qa", "app-prod"}
    assert not found.unpaired


def test_the_rules_of_the_checkout_around_the_folder_hold(work):
    layout = {".gitignore": "app/mine.tfvars\n", ".git/info/exclude": "yours.tfvars\n"}
    lay_out(work, APP | layout | {f"app/{env}.tfvars": SIZE for env in ("dev", "mine", "yours")})
    assert set(pairs(discover(work / "app", readers()))) == {"dev"}


def test_each_thing_is_read_once_and_caches_are_never_entered(work):
    asked = []

    class Watched(DiskFiles):
        def entries(self, folder, *endings):
            asked.append(folder)
            return super().entries(folder, *endings)

    layout = {f"{folder}/main.tf": module("size") for folder in ("a", "b", "a/.terraform/m", "node_modules/m")}
    lay_out(work, layout | {"envs/prod.tfvars": SIZE})
    plain = readers(Watched())
    watched = plain._replace(
        module_in=lambda folder: asked.append(folder / "*") or plain.module_in(folder),
        values_in=lambda path: asked.append(path) or plain.values_in(path),
    )
    assert set(pairs(discover(work.folder, watched))) == {"a-prod", "b-prod"}
    assert len(asked) == len(set(asked)) == 7
