import pytest

from tests.fronts.lsp.editor import Editor

HEAD = "apiVersion: varsmith.dev/v1alpha1\n"
MODULE = """\
variable "region" {
  type        = string
  description = "Where it runs."
}
variable "size" {
  type    = string
  default = "small"
  validation {
    condition     = contains(["small", "large", "1.30"], var.size)
    error_message = "No such size."
  }
}
variable "replicas" {
  type    = number
  default = 1
}
variable "config" {
  type    = object({ mode = optional(string, "safe"), debug = optional(bool), disks = optional(list(object({ gb = number }))) })
  default = {}
}
variable "password" {
  type      = string
  sensitive = true
  default   = null
}
"""  # noqa: E501
LAYER = f"""\
{HEAD}kind: VarLayer
metadata: {{name: global}}
spec:
  selector: {{}}
  vars:
    - {{name: replicas, value: 2}}
"""


def stack_text(name, more=""):
    return f"""\
{HEAD}kind: VarStack
metadata:
  name: {name}
  labels: {{env: {name}}}
spec:
  module: {{path: app}}
  varsFrom:
    - {{kind: File, path: {name}.tfvars}}
{more}"""


@pytest.fixture
def project(work):
    work.write("app/variables.tf", MODULE)
    work.write("varsmith.yaml", LAYER)
    for name, values in (("dev", 'region = "eu"\n'), ("prod", 'region   = "us"\nreplicas = 5\n')):
        work.write(f"{name}.varsmith.yaml", stack_text(name))
        work.write(f"{name}.tfvars", values)
    return work


@pytest.fixture
def start(work):
    """Starts a server in the working folder, and sees that it ends well."""
    started = []

    def start_editor(**options):
        started.append(Editor(work.folder, **options))
        return started[-1]

    yield start_editor
    for each in started:
        each.quit()


@pytest.fixture(scope="package")
def shared_editor(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    started = Editor(home, environ={"HOME": str(home)})
    yield started
    started.quit()


@pytest.fixture
def editor(project, bare_editor):
    return bare_editor


@pytest.fixture
def bare_editor(work, shared_editor):
    """One server serves most tests, so closing the files must leave nothing behind."""
    shared_editor.folder = work.folder
    yield shared_editor
    for name in list(shared_editor.texts):
        shared_editor.close(name)
    shared_editor.until(lambda: not shared_editor.all_diagnostics())
