"""Values, where they come from, and how they compare."""

import re

from tests.fronts.report.reading import GRID, column, details, headings
from tests.services import hidden
from tests.support import layer, stack, variables


def test_the_example_fleet(work, fleet, show):
    page = show()
    assert list(column(page, "kubernetes_version").values()) == ['◆↑"1.31"', '↑"1.30"', '↑"1.30"']
    assert "◆" not in "".join(column(page, "name").values())
    chain = details(page, "canary-eu", "kubernetes_version")
    assert '2 of 3 stacks have "1.30"' in chain
    sources = r'wins"1.31" layer upgrade \(priority 10\) layers/upgrade.varsmith.yaml:9 shadowed"1.30" layer global .*'
    assert re.search(sources + r'shadowed"1.29" module default modules/cluster/variables.tf:14', chain)
    assert re.search(r'data_residency"eu" layer europe .*team"data" stack prod-eu', details(page, "prod-eu", "tags"))
    assert page.inner_text("#detail pre").splitlines()[:2] == ["{", '  data_residency = "eu"']
    assert not (work / ".varsmith").exists()
    assert not (work / "out").exists()


def test_values_are_compared_as_terraform_compares_them(work, show):
    work.write("m/main.tf", variables(size="type = number", text="default = 1", big="type = number"))
    work.write("one.tfvars", "size = 1.0\n")
    big = 2**70
    work.manifests(
        stack("a", module="m", vars={"size": 1, "big": big}),
        stack("b", module="m", vars={"size": "1", "big": big}),
        stack("c", module="m", vars={"text": "1", "big": big + 1}, varsFrom=[{"kind": "File", "path": "one.tfvars"}]),
    )
    assert show().locator("td.outlier").all_text_contents() == [f"◆{big + 1}", '◆"1"']


def test_half_the_fleet_on_a_new_version_shows_as_a_split(work, show):
    def fleet(*versions):
        work.manifests(
            *(stack(f"s{n}", values={"version": each, "own": n, "zone": 1}) for n, each in enumerate(versions))
        )

    fleet("1.30", "1.31", "1.30", "1.31")
    page = show()
    assert list(column(page, "version").values()) == ['◧"1.30"', '◨"1.31"'] * 2
    assert headings(page) == {"own": "4 values", "version": "split 2 / 2", "zone": "one value"}
    assert '2 of 4 stacks have "1.30" 2 of 4 stacks have "1.31"' in details(page, "s0", "version")
    page.check("#outliers")
    assert (list(headings(page)), len(page.evaluate(GRID))) == (["version"], 4)

    fleet("1.30", "1.31", "1.30", "1.31", "1.29")
    assert column(show(), "version")["s4"] == '◆"1.29"'


def test_a_version_that_half_the_fleet_has_applied_shows_in_its_heading(work, show):
    for version, applied in (("1.30", "abcd"), ("1.31", "ab")):
        work.manifests(layer("all", selector={}, values={"version": version}), *map(stack, "abcd"))
        work.apply(*applied)
    assert headings(show()) == {"version": "one value↑ 2"}


def test_an_error_is_on_its_cell(work, show):
    rule = 'validation {;condition = var.zone != "moon";error_message = "Too far."\n}'
    work.write("m/main.tf", variables(size="type = number", zone=rule, needed="", fine="", twice=""))
    values = {"size": "large", "zone": "moon", "fine": 1}
    work.manifests(stack(module="m", values=values, computed={"twice": "${var.size * 2}"}))
    page = show()
    assert page.evaluate(GRID)["app"] == {
        "State": "✕ failed",
        "fine": "1",
        "needed": "✕(not set)",
        "size": "✕(invalid)",
        "twice": "✕(invalid)",
        "zone": '✕"moon"',
    }
    assert re.search(r'errorsize must be a number.* wins"large"', details(page, "app", "size"))
    assert "Too far." not in details(page, "app", "size")
    assert "Too far." in details(page, "app", "zone")
    assert 'the required variable "needed" has no value' in details(page, "app", "needed")
    assert "size must be a number" in details(page, "app", "twice")


def test_a_computed_value_shows_its_template_and_each_input(work, show):
    naming = {
        "values": {"product": "shop"},
        "vars": [hidden("token", "hidden-token")],
        "locals": {"prefix": "${var.product}-${label.env}"},
        "computed": {
            "name": "${local.prefix}-db",
            "login": "hidden-text:${var.token}",
            "long": "${nonsensitive(length(var.token) > 3)}",
        },
    }
    work.manifests(layer("naming", selector={}, **naming), stack(labels={"env": "dev"}))
    page = show()
    assert re.search(
        r'wins"shop-dev-db" layer naming \S+ from "\${local.prefix}-db" '
        r'local.prefix = "shop-dev" layer naming · varsmith.yaml:\d+ from "\${var.product}-\${label.env}" '
        r'var.product = "shop" layer naming · \S+ label.env = "dev" stack app',
        details(page, "app", "name"),
    )
    assert page.locator("#detail .inputs .inputs li").count() == 2
    assert "from (sensitive) var.token = (sensitive)" in details(page, "app", "login")
    assert "var.token = (sensitive)" in details(page, "app", "long")
    assert "hidden-" not in (work / "report.html").read_text()


def test_unknown_and_mocked_values(work, show):
    work.write("net/main.tf", 'output "id" {\nvalue = 1\n}\noutput "zone" {\nvalue = 1\n}\n')
    outputs = {"kind": "Outputs", "stack": "net", "mock": {"id": "vpc-0"}}
    computed = {"label": "in-${var.id}", "both": ["${var.zone}", 1]}
    work.manifests(stack("net", module="net"), stack(varsFrom=[outputs], computed=computed))
    page = show()
    assert page.evaluate(GRID)["app"] == {
        "State": "… waiting",
        "both": '["(known after net is applied)", 1]',
        "id": 'mock"vpc-0"',
        "label": 'mock"in-vpc-0"',
        "zone": "(known after net is applied)",
    }
    assert "a mock, for check and run plan only. The value is known after net is applied" in details(page, "app", "id")
    assert set(headings(page).values()) == {"not compared"}


def test_a_discovered_repository(work, show):
    work.write("app/main.tf", variables(size="type = number", password="sensitive = true"))
    work.write("db/main.tf", variables(size="type = number", password=""))
    for env, size in (("dev", 1), ("stage", 1), ("prod", "true")):
        work.write(f"environments/{env}/{env}.tfvars", f'size = {size}\npassword = "hidden-{env}"\n')
    page = show()
    assert sorted(column(page, "size").values()) == ["1"] * 4 + ["✕(invalid)"] * 2
    assert "environments/dev/dev.tfvars:1" in details(page, "db-dev", "size")
    assert page.is_hidden("#views")
    assert column(show("db-dev"), "password") == {"db-dev": "(sensitive)"}
    assert "hidden-" not in (work / "report.html").read_text()
    assert sorted(each.name for each in work.folder.iterdir()) == ["app", "db", "environments", "report.html"]
