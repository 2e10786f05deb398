"""Files as people really save them."""

import base64

import pytest

from tests.support import stack

VALUES = {"name": "Zürich café", "note": "costs $5, ${HOME} # kept", "motd": "two\nlines"}
SOURCES = {
    "v.tfvars": '# about\nname = "Zürich café"\nnote = "costs $5, $${HOME} # kept" // why\n'
    'motd = <<-EOT\n  two\n  lines${""~}\n  EOT\n',
    "v.json": '{\n  "name": "Zürich café",\n  "note": "costs $5, ${HOME} # kept",\n  "motd": "two\\nlines"\n}\n',
    "v.yaml": "---\n# about\n<<: &base\n  name: Zürich café\n"
    'note: "costs $5, ${HOME} # kept"\nmotd: |-\n  two\n  lines\n---\n',
    "v.env": "# about\nexport TF_VAR_name=Zürich café  # why\n"
    "note = \"costs $5, ${HOME} # kept\"\n\nmotd='two\nlines'\n",
}
MANIFEST = """\
---
# about
---
apiVersion: varsmith.dev/v1alpha1
kind: VarStack
metadata:
  name: app
spec:
  vars:
  - &entry
    name: name
    value: Zürich café
  - <<: *entry
    name: note
    value: 'costs $5, ${HOME} # kept'
  - name: motd
    value: |-
      two
      lines
"""
SAVINGS = {
    "clean": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines around": lambda text: f"\n\n{text}\n  \n".encode(),
}


def use(work, name, content):
    if name == "varsmith.yaml":
        work.write(name, content)
    else:
        work.write(f"mes données/{name}", content)
        work.manifests(stack(varsFrom=[{"kind": "File", "path": f"mes données/{name}"}]))


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", [*SOURCES, "varsmith.yaml"])
def test_each_saving_gives_the_clean_result(work, name, saving):
    use(work, name, SAVINGS[saving](SOURCES.get(name, MANIFEST)))
    assert work.values() == VALUES


@pytest.mark.parametrize("name", SOURCES)
@pytest.mark.parametrize("content", [b"", b"\n", b"\xef\xbb\xbf"])
def test_an_empty_file_holds_no_values(work, name, content):
    use(work, name, content)
    assert work.values() == {}


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("name", [*SOURCES, "varsmith.yaml"])
def test_another_encoding_is_named(work, name, encoding):
    use(work, name, SOURCES.get(name, MANIFEST).encode(encoding))
    ran = work.run("resolve", code=1)
    assert f"{name} is not UTF-8" in ran.err
    assert "UTF-16" in ran.err


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("v.tfvars", "a = 1\na = 2\n", "duplicate key"),
        ("v.json", '{"a": 1,\n"a": 2}', "duplicate key"),
        ("v.yaml", "a: 1\na: 2\n", "duplicate key"),
        ("v.env", "a=1\na=2\n", "duplicate key"),
        ("v.yaml", "a: 1\n  b: 2\n", "indentation"),
        ("v.yaml", "a:\n\tb: 2\n", "not tabs"),
        ("v.yaml", "a: 1\nb: {{ x }}\n", "Quote a value"),
        ("v.json", '{"a": 1,\n}', "no comma after the last"),
        ("v.json", '{"a": 1,\n// why\n"b": 2}', "no comments"),
        ("v.tfvars", "a = 1\nb = \u201cx\u201d\n", "straight double quotes"),
        ("v.tfvars", 'a = 1\nb = "C:\\data"\n', "For a backslash"),
        ("v.tfvars", "a = 1\nb = <<EOT \nx\nEOT\n", "Not even a space"),
        ("v.env", 'a=1\nb="open\n', "NAME=value"),
    ],
)
def test_a_fault_is_named_with_its_line(work, name, text, told):
    use(work, name, text.encode())
    ran = work.run("resolve", code=1)
    assert told in ran.err
    assert f"{name}:2:" in ran.err


def test_what_kubectl_prints_is_a_manifest(work):
    metadata = """
            annotations:
              kubectl.kubernetes.io/last-applied-configuration: |
                {"apiVersion":"v1"}
            creationTimestamp: "2026-01-02T03:04:05Z"
            managedFields: [{fieldsV1: {"f:data": {.: {}}}, manager: kubectl}]
            namespace: platform
            resourceVersion: "123"
            uid: 0c1f5a7e-0000-4000-8000-000000000000"""
    work.write(
        "varsmith.yaml",
        f"""\
        apiVersion: v1
        items:
        - apiVersion: v1
          data: {{region: eu}}
          binaryData: {{logo: {base64.b64encode(bytes([255, 254])).decode()}}}
          kind: ConfigMap
          metadata:
            name: defaults{metadata}
        - apiVersion: v1
          data: {{token: {base64.b64encode("sécret".encode()).decode()}}}
          kind: Secret
          metadata:
            name: defaults{metadata}
          type: Opaque
        - apiVersion: varsmith.dev/v1alpha1
          kind: VarStack
          metadata:
            generation: 3
            name: app{metadata}
          spec:
            varsFrom: [{{kind: ConfigMap, name: defaults, varsKeys: [region]}}, {{kind: Secret, name: defaults}}]
          status: {{observedGeneration: 3}}
        kind: List
        metadata: {{resourceVersion: ""}}
        """,
    )
    assert work.values("app") == {"region": "eu", "token": "sécret"}
