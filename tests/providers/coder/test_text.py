"""A collection's text means the same to Terraform and to Coder's workspace form."""

import json
import subprocess

from tests.servers.programs import require
from tests.services import applied, serving_coder
from tests.support import stack, variables

AWKWARD = ["${a}", "$${a}", "%{if}", "%%{", "$$${", "$", '"\\/', "\b\f\n\r\t\x7f", "é\u2028😀", "\\u0024{"]
VALUE = {"for": AWKWARD, "${key}": [-1.5, 10**30, True, None, {}, []]}


def test_the_form_and_the_engine_both_read_the_value(work):
    work.write("m/main.tf", variables(it="type = any") + 'output "it" { value = var.it }')
    work.manifests(stack(module="m", vars={"it": VALUE}, targets=[{"coder": {"template": "dev"}}]))
    with serving_coder(work) as coder:
        work.apply()
        text = coder.values("dev")["it"]
    assert json.loads(text) == VALUE
    tofu = [require("tofu"), "-chdir=m"]
    subprocess.run([*tofu, "apply", "-auto-approve", f"-var=it={text}"], check=True, capture_output=True)
    assert json.loads(subprocess.check_output([*tofu, "output", "-json", "it"])) == VALUE


def test_a_version_that_holds_hcl_from_an_earlier_release_is_left_until_something_changes(work):
    def app(size):
        work.manifests(
            stack(module="m", vars={"tags": {"a": "b"}, "size": size}, targets=[{"coder": {"template": "dev"}}])
        )

    work.write("m/main.tf", variables(tags="type = map(string)", size=""))
    app("small")
    with serving_coder(work) as coder:
        work.apply()
        coder.active("dev").variables[0]["value"] = '{ a = "b" }'
        assert applied(work, coder) == []
        app("large")
        assert "tags" not in work.apply().out
        assert coder.values("dev")["tags"] == '{"a":"b"}'
