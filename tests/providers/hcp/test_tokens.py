"""Which token goes to which host, held against the real engines."""

import subprocess

import pytest

from tests.servers.hcp import HcpServer
from tests.servers.programs import require
from tests.services import find_token, planned, serving_hcp, workspace
from tests.support import stack
from varsmith.language.problems import VarsmithError

FORMS = {
    "quoted key": 'credentials "HOST" { "token" = "right" }',
    "commas": 'credentials "HOST" { note = 0x1F, token = "right", more = [1, "a", [true],], }',
    "one line": 'disable_checkpoint = true credentials "HOST" { note = 1.5 token = "right" }',
    "nested": 'credentials { "HOST" { token = "right" } }',
    "assigned": 'credentials = { "HOST" = { token = "right" } }',
    "quoted block": '"credentials" "HOST"\n{\n  token = "right"\n}',
    "interpolation": 'providers { a = "${lookup("x", 1)}/{" }\ncredentials "HOST" { token = "right" }',
    "escapes": 'credentials "HOST" { token = "\\x72\\151\\u0067ht" }',
    "comments": '/* credentials "HOST" {\n*/ // "\n# {\r\ncredentials "HOST" {\r\n token = "right" # }\r\n}\r\n',
    "heredoc": 'credentials "HOST" {\n note = <<-EOT\n  token = "wrong" }\n  EOT\n token = "right"\n}',
    "twice": 'credentials "HOST" { token = "wrong" }\ncredentials "HOST" { token = "right" }',
    "json": '{"credentials": [{"HOST": {"token": "right"}}]}',
}


def sent_by(engine, work, hcp):
    block = f'hostname = "{hcp.host}"\norganization = "acme"\nworkspaces {{ name = "prod" }}'
    work.write("main.tf", f"terraform {{\ncloud {{\n{block}\n}}\n}}\n")
    work.setenv(SSL_CERT_FILE=hcp.ca_file)
    subprocess.run([require(engine), "init", "-input=false"], capture_output=True, timeout=120)
    return hcp.requests[0].headers["Authorization"]


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_the_settings_file_is_read_in_its_hcl_1_forms(work, text):
    with HcpServer(tls=True) as hcp:
        home = work.write("../home/.terraformrc", text.replace("HOST", hcp.host).encode()).parent
        assert find_token(hcp.url, {"HOME": str(home)}) == "right"
        assert sent_by("tofu", work, hcp) == "Bearer right"


@pytest.mark.parametrize("engine", ["tofu", "terraform"])
def test_the_last_readable_file_of_the_settings_folder_wins(work, engine):
    with HcpServer(tls=True) as hcp:
        for name, token in {".terraformrc": '"rc"', "a.tfrc": '"a"', "b.tfrc": '"right"', "c.tfrc": "broken"}.items():
            folder = "" if name.startswith(".") else ".terraform.d/"
            work.write(f"../home/{folder}{name}", f'credentials "{hcp.host}" {{ token = {token} }}')
        assert find_token(hcp.url, {"HOME": str(work / "../home")}) == "right"
        assert sent_by(engine, work, hcp) == "Bearer right"


@pytest.mark.parametrize("name", ['"Bücher.Example:443"', "xn--bcher-kva.example"])
def test_a_host_may_be_spelled_in_any_of_its_ways(work, name):
    path = work.write("chosen", f'credentials {name} {{ token = "right" }}')
    assert find_token("https://xn--bcher-kva.example", {"TERRAFORM_CONFIG": str(path)}) == "right"


@pytest.mark.parametrize(
    "text", ["a {" * 5000, "a = " + "[" * 5000, 'a = "${s3cret', "a = <<E\ns3cret", "a", "}", "a ="]
)
def test_a_broken_file_is_named_and_not_quoted(work, text):
    with pytest.raises(VarsmithError, match="chosen:") as caught:
        find_token("https://tfe.example.com", {"TF_CLI_CONFIG_FILE": str(work.write("chosen", text))})
    assert "s3cret" not in str(caught.value)


def test_tfe_hostname_names_the_host_of_tfe_token(work):
    environ = {"HOME": str(work.folder), "TFE_TOKEN": "ours", "TFE_HOSTNAME": "tfe.example.com"}
    assert find_token("https://app.terraform.io", environ) is None
    with serving_hcp(work, tls=True) as hcp:
        work.setenv(TFE_ADDRESS=None, TFE_HOSTNAME=hcp.host, SSL_CERT_FILE=hcp.ca_file)
        work.manifests(stack(vars={"a": "1"}, targets=[workspace()]))
        assert planned(work) == {"a": "create"}
