"""`import --terragrunt` carries dependencies and their mocks over, and the stacks then run in that order."""

import yaml

from tests.chains import table
from tests.servers.programs import require

NET = 'output "vpc" { value = { id = "vpc-1" } }\noutput "zones" { value = ["a", "b"] }\n'
APP = """
variable "vpc_id" {}
variable "url" {}
output "seen" { value = "${var.vpc_id} ${var.url}" }
"""
UNIT = """
dependency "net" {
  config_path  = "../net"
  mock_outputs = { vpc = { id = "vpc-0" }, zones = ["z"], long_gone = 1 }
}
dependencies { paths = ["../dns", "../../../elsewhere"] }
inputs = {
  vpc_id = dependency.net.outputs.vpc.id
  url    = "https://${dependency.net.outputs.zones[0]}.example.com"
}
"""


def test_dependencies_and_mocks_carry_over(work):
    require("terragrunt")
    work.write("elsewhere/terragrunt.hcl", "")
    for env in ("dev", "prod"):
        for name, module, unit in (("net", NET, ""), ("dns", NET, ""), ("app", APP, UNIT)):
            work.write(f"live/{env}/{name}/main.tf", module)
            work.write(f"live/{env}/{name}/terragrunt.hcl", unit)
    imported = work.run("import", "--terragrunt", "live", "-o", "varsmith.yaml")
    assert "the dependency on elsewhere is left out" in imported.err
    specs = [each["spec"] for each in yaml.safe_load_all((work / "varsmith.yaml").read_text())]
    (source,) = (source for spec in specs for source in spec.get("varsFrom", ()))
    assert source["mock"] == {"vpc": {"id": "vpc-0"}, "zones": ["z"]}
    listed = {each["name"]: each["dependsOn"] for each in work.run("list", "--format", "json").json["stacks"]}
    assert listed["prod-app"] == ["prod-dns", "prod-net"]
    assert "vpc-0 https://z.example.com" in work.run("run", "dev-app", "plan").out
    assert list(table(work, "dev-app", "--with-dependencies", "apply", "--auto-approve"))[-1] == "dev-app"
    assert work.values("dev-app") == {"url": "https://a.example.com", "vpc_id": "vpc-1"}
