"""A user's text stays text, and a secret stays out of the file."""

import re

import pytest

from tests.fronts.report.reading import GRID, column, details, workspace
from tests.support import layer, secret, stack, variables


def test_markup_stays_text(work, show):
    markup = "</script><script>document.title='x'</script><!--<img src=x>&amp {{1+1}}"
    work.write("m/main.tf", variables(text=f'description = "{markup}"', keys=""))
    work.manifests(
        stack("a", {"note": markup, "__proto__": "x"}, module="m", vars={"text": markup, "keys": {markup: 1}}),
        stack("b", module="m", vars={"<b>": 1}),
    )
    page = show()
    assert column(page, "text")["a"] == f'"{markup}"'
    assert details(page, "a", "text").count(markup) == 3
    assert markup in details(page, "a", "keys")
    assert "<b>" in details(page, "b", "State")
    page.get_by_label("Label note").select_option(markup)
    assert list(page.evaluate(GRID)) == ["a"]
    assert page.title() == "project · Varsmith"
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)


def test_no_secret_is_in_the_file(work, hcp, show):
    rule = 'validation {;condition = length(var.short) > 99;error_message = "Not ${var.short}."\n}'
    work.write("marks/main.tf", variables(shared="sensitive = true", keys="sensitive = true;default = {}"))
    work.write("plain/main.tf", variables(shared="", token='default = "hidden-default"', short="default = null"))
    work.write("fails/main.tf", variables(short=rule, count_of="type = number"))
    tokens = {"kind": "Secret", "name": "tokens"}
    targets = workspace(hcp, "b")

    def write(generation, **more):
        maps = [{"name": "keys", "value": {"hidden-key": "hidden-item"}, "merge": True}]
        work.manifests(
            layer("global", selector={}, vars={"shared": f"hidden-shared-{generation}", "keys": {"hidden-base": 1}}),
            stack("a", module="marks", vars=[*maps, {"name": "shared", "value": "hidden-own"}]),
            stack("b", module="plain", varsFrom=[tokens], targets=targets, **more),
            stack("c", module="fails", varsFrom=[{"kind": "Secret", "name": "wrong"}]),
            secret("tokens", token=f"hidden-token-{generation}"),
            secret("wrong", short="hidden-short", count_of="hidden-count"),
        )

    write(1, variables=[{"env": [{"name": "KEY", "value": "hidden-env", "sensitive": True}]}])
    work.apply("a", "b")
    digests = [row["digest"][:8] for name in "ab" for row in work.history(name)["versions"]]
    write(2)
    hcp.set_variable("b", "shared", "hidden-edit")
    page = show()
    text = (work / "report.html").read_text()
    assert re.findall(r"hidden-\w+", text) == []
    assert [digest for digest in digests if digest in text] == []
    assert column(page, "shared") == {"a": "(sensitive)", "b": "≠↑(sensitive)", "c": ""}
    assert "layer global" in details(page, "b", "shared")


def test_a_value_that_was_marked_after_it_was_stored(work, show):
    work.write("m/main.tf", variables(token='default = ""'))
    work.manifests(stack(module="m", values={"token": "hidden-token"}))
    work.apply()
    work.write("m/main.tf", variables(token='default = "";sensitive = true'))
    work.manifests(stack(module="m"))
    assert column(show(), "token") == {"app": "↑(sensitive)"}
    assert "hidden-" not in (work / "report.html").read_text()


@pytest.mark.parametrize(("marking", "why"), [("sensitive = true", "marks what it shares"), ("{{{", "cannot be read")])
@pytest.mark.parametrize("words", [[], ["-l", "ring=b"]])
def test_a_secret_that_only_another_stacks_module_marks(work, show, marking, why, words):
    work.write("a/main.tf", variables(password=marking))
    work.write("b/main.tf", variables(password="", url="", size=""))
    for generation in (1, 2):
        shared = layer("all", selector={}, values={"password": f"hidden-{generation}"})
        own = {
            "values": {"size": 1},
            "computed": {"url": "db://${var.password}"},
            "targets": [{"file": {"path": "b.tfvars"}}],
        }
        work.manifests(shared, stack("a", module="a"), stack("b", {"ring": "b"}, module="b", **own))
        if generation == 1:
            work.apply("b")
    page = show(*words)
    assert "hidden-" not in (work / "report.html").read_text()
    assert list(page.evaluate(GRID)["b"].values())[1:] == ["↑(sensitive)", "1", "↑(sensitive)"]
    assert f"Masked, since the module of stack a {why}" in details(page, "b", "password")
