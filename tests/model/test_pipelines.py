"""A pipeline's table of modules and environments narrows what discovery pairs, and only where it is the whole story."""

import pytest
import yaml

from tests.model.layouts import discovered, lay_out, module, pairs, unpaired, values

SHARED = {f"components/{name}/main.tf": module("size") for name in ("web", "dns")}
SHARED |= {f"environments/{env}/{env}.tfvars": values("size") for env in ("dev", "stg", "prod")}
EVERY_PAIR = {f"{name}-{env}" for name in ("web", "dns") for env in ("dev", "stg", "prod")}
WEB = [{"component": "web", "environment": env} for env in ("dev", "stg", "prod")]
DNS = [{"component": "dns", "environment": "prod"}]


def left_out(work, pipeline, name="azure-pipelines.yml", more=None):
    found = discovered(work, SHARED | {name: yaml.safe_dump(pipeline)} | (more or {}))
    return EVERY_PAIR - set(pairs(found))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("azure-pipelines.yml", WEB + DNS),
        (".gitlab-ci.yml", [{"TF_ROOT": "web", "ENV": ["dev", "stg", "prod"]}, {"TF_ROOT": "dns", "ENV": "prod"}]),
        (".github/workflows/a.yaml", [*WEB, {"working-directory": "./components/dns/", "tfEnvironment": "prod"}]),
        ("ci/deploy.yaml", [row | {"dependsOn": "dns"} for row in WEB] + DNS),
    ],
)
def test_a_module_is_paired_with_the_environments_in_its_rows(work, name, rows):
    consumer = {"component": "${{ row.component }}", "environment": "${{ row.environment }}"}
    assert left_out(work, {"matrix": rows, "steps": [consumer]}, name) == {"dns-dev", "dns-stg"}


@pytest.mark.parametrize(
    "elsewhere",
    [
        {"component": "dns", "environment": "${{ inputs.environment }}"},
        {"components": ["dns"]},
        {"run": "cd $WORKSPACE/components/dns && tofu apply"},
    ],
)
def test_a_module_that_is_also_mentioned_another_way_may_be_deployed_anywhere(work, elsewhere):
    assert left_out(work, {"matrix": WEB + DNS, "steps": [elsewhere]}) == set()


def test_an_environment_whose_modules_are_chosen_later_keeps_them_all(work):
    assert left_out(work, [*WEB, *DNS, {"component": "${{ inputs.it }}", "environment": "dev"}]) == {"dns-stg"}


def test_a_table_that_knows_few_of_the_environments_says_nothing_of_the_rest(work):
    assert left_out(work, [WEB[0], *(row | {"environment": "dev"} for row in DNS)]) == set()


def test_nor_does_one_that_calls_an_environment_by_another_name(work):
    assert left_out(work, [*WEB, *DNS, {"component": "dns", "environment": "staging"}]) == set()


def test_yaml_that_is_no_pipeline_is_not_read_and_a_broken_pipeline_may_deploy_anything(work):
    assert left_out(work, WEB + DNS, "inventory.yaml") == set()
    assert left_out(work, WEB + DNS, more={"pipelines/other.yml": "a: ["}) == set()


def test_a_modules_own_files_are_paired_whatever_the_table_says(work):
    own = {f"components/dns/{env}.tfvars": values("size") for env in ("dev", "stg", "prod")}
    assert left_out(work, WEB + DNS, more=own) == set()


def test_a_module_that_is_one_environment_takes_the_file_that_its_row_names(work):
    layout = {f"components/{name}/main.tf": module("size") for name in ("staging", "prod")}
    layout |= {f"environments/{env}/{env}.tfvars": values("size") for env in ("staging", "stg", "prod")}
    rows = [{"component": "staging", "environment": "stg"}, {"component": "prod", "environment": "prod"}]
    found = discovered(work, layout | {"pipeline.yml": yaml.safe_dump(rows)})
    assert pairs(found)["staging"] == ["components/staging", "environments/stg/stg.tfvars"]
    assert unpaired(found) == {"environments/staging/staging.tfvars": "PASSED_OVER"}


def test_what_is_left_out_is_told_and_init_keeps_to_it(work):
    lay_out(work, SHARED | {"environments/lab/lab.tfvars": values("size"), "pipeline.yml": yaml.safe_dump(WEB + DNS)})
    assert "Left out as not deployed: 4 pairs." in work.run("check").text
    listed = work.run("list").out
    assert "environments/dev/dev.tfvars with components/dns: the pipelines do not list this pair" in listed
    assert "environments/lab/lab.tfvars: no module is deployed to its environment" in listed
    work.run("init")
    names = {each["name"] for each in work.run("list", "--format", "json").json["stacks"]}
    assert names == EVERY_PAIR - {"dns-dev", "dns-stg"}


def test_one_module_with_another_environments_file_does_not_break_up_the_set(work):
    layout = {f"components/{name}/main.tf": module("size") for name in ("dev", "staging", "prod")}
    layout |= {f"environments/{env}/{env}.tfvars": values("size") for env in ("dev", "staging", "stg", "prod")}
    lay_out(work, layout | {"pipeline.yml": yaml.safe_dump([{"component": "staging", "environment": "stg"}])})
    work.run("init")
    kinds = [each["kind"] for each in yaml.safe_load_all((work / "varsmith.yaml").read_text())]
    assert kinds == ["VarStackSet", "VarStack"]
