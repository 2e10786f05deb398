"""The sets that `init` writes for discovered stacks."""

import pytest

from tests.model.layouts import S3, discovered, module, readers, values
from varsmith.model.adoption.drafting import adopt

SIZE = values("size")
WHOLE_S3 = 'terraform {\n backend "s3" {\n bucket = "b"\n key = "k"\n}\n}\n'


def adopted(work, layout):
    return adopt(discovered(work, layout).stacks, work.folder, readers())


def test_components_and_environments_are_one_set(work):
    layout = {f"components/{name}/main.tf": module("size", "token", backend=S3) for name in ("db", "net")}
    for name in ("db", "net"):
        for env in ("dev", "prod"):
            layout[f"environments/{name}/{env}.tfvars"] = SIZE
            layout[f"environments/{name}/{env}.tfbackend"] = values(bucket="b", key=f"{name}/{env}")
    adoption = adopted(work, layout | {"environments/db/example.tfvars": SIZE})
    (draft,) = adoption.drafts
    assert draft.spec == {
        "paths": "environments/{component}/{env}.tfvars",
        "exclude": [{"env": "example"}],
        "name": "${label.component}-${label.env}",
        "template": {
            "module": {"path": "components/${label.component}"},
            "varsFrom": [{"kind": "File", "path": "environments/${label.component}/${label.env}.tfvars"}],
            "backendFiles": ["environments/${label.component}/${label.env}.tfbackend"],
        },
    }
    assert "# Unsupplied, so probably set by a pipeline: token." in adoption.text()
    assert not adoption.without_state


def test_shared_files_times_the_modules(work):
    layout = {f"components/{name}/main.tf": module("size") for name in ("db", "net")}
    (draft,) = adopted(work, layout | {f"envs/{env}/{env}.tfvars": SIZE for env in ("dev", "prod")}).drafts
    assert (draft.spec["paths"], draft.spec["matrix"]) == ("envs/{env}/{env}.tfvars", {"component": ["db", "net"]})


def test_a_folder_that_differs_becomes_a_label(work):
    layout = {}
    for folder in ("data/db", "edge/cdn"):
        layout |= {f"{folder}/main.tf": module("size"), f"{folder}/prod.tfvars": SIZE}
    (draft,) = adopted(work, layout).drafts
    assert draft.spec["paths"] == "{group}/{component}/{env}.tfvars"


def test_names_that_no_pattern_can_hold_are_written_out(work):
    layout = {"a {b}/main.tf": module("size"), "a {b}/dev.tfvars": SIZE, "a {b}/prod.tfvars": SIZE}
    (draft,) = adopted(work, layout).drafts
    assert "paths" not in draft.spec
    assert draft.spec["matrix"] == {"env": ["dev", "prod"]}


@pytest.mark.parametrize(
    ("backend", "others", "unknown"),
    [
        (S3, {"app/prod.tfvars": SIZE}, ["app-prod"]),
        (S3, {"app/prod.tfvars": SIZE, "app/prod.tfbackend": values("bucket")}, ["app-prod"]),
        (S3, {"app/prod.tfvars": SIZE, "app/prod.tfbackend": values("bucket", "key")}, []),
        (S3, {f"app/{env}.tfbackend": values("bucket", "key") for env in ("dev", "prod")}, ["app-dev", "app-prod"]),
        (WHOLE_S3, {"app/prod.tfvars": SIZE}, ["app-prod"]),
        (WHOLE_S3, {"app/terraform.tfvars": SIZE}, []),
        ("", {"app/prod.tfvars": SIZE}, ["app-prod"]),
        ("", {"app/prod.tfvars": SIZE, "app/terraform.tfstate": "{}"}, []),
        ("", {"app/terraform.tfvars": SIZE}, []),
    ],
)
def test_a_state_that_no_file_places_is_said_to_come_from_a_pipeline(work, backend, others, unknown):
    adoption = adopted(work, {"app/main.tf": module("size", backend=backend)} | others)
    assert list(adoption.without_state) == unknown
    assert ("stateFromPipeline: true" in adoption.text()) == bool(unknown)


def test_local_workspaces_are_kept(work):
    layout = {"app/main.tf": module("size")}
    for env in ("dev", "prod"):
        layout |= {f"app/{env}.tfvars": SIZE, f"app/terraform.tfstate.d/{env}/terraform.tfstate": "{}"}
    (draft,) = adopted(work, layout).drafts
    assert draft.spec["template"]["workspace"] == "${label.env}"
