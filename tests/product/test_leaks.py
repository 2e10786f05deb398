"""A secret in every kind of source, every command over them, and a search of all that they leave."""

import base64
import hashlib
import json
import re
import subprocess
from contextlib import ExitStack

import psycopg
import pytest

from tests.servers.coder import CoderServer
from tests.servers.hcp import HcpServer
from tests.servers.kube import Cluster
from tests.servers.postgres import Postgres
from tests.servers.programs import require
from tests.servers.vault import Vault
from tests.support import KEY, config_map, layer, secret, stack, variables

MARK = "hunter2planted"
FILES = {"tfvars": '{} = "{}"\n', "json": '{{"{}": "{}"}}\n', "yaml": "{}: {}\n", "env": "{}={}\n"}
SOURCES = [
    *(f"in_{suffix}" for suffix in FILES),
    *("inline", "from_env", "from_file", "from_key", "project_secret", "cluster_secret", "sops", "vault"),
    *("state_output", "workspace_output", "task_env", "task_env_from"),
]
MARKED_BY_MODULE = ["default", "auto_tfvars", "config_map", "shell", "flag"]
FLAG = ["-var", f"flag={MARK}-flag"]


def planted(name):
    return f"{MARK}-{name}"


def disguises(known):
    """The mark as it stands and in base64 at each offset, and the secrets' unkeyed hashes."""
    yield MARK
    yield MARK.encode().hex()
    for offset in range(3):
        yield base64.b64encode(b"x" * offset + MARK.encode()).decode()[4:16]
    for text in known:
        yield text
        for spelling in (text, json.dumps(text)):
            yield from (hashlib.new(kind, spelling.encode()).hexdigest()[:12] for kind in ("md5", "sha1", "sha256"))


class Scene:
    def __init__(self, work, servers):
        self.work, self.seen = work, []
        self.hcp, self.coder, self.cluster, self.vault, postgres = servers
        self.database = postgres.database()
        tokens = [KEY, self.hcp.token, self.coder.token, self.cluster.token, self.vault.token]
        self.pattern = re.compile("|".join(map(re.escape, disguises([*tokens, *map(planted, SOURCES)]))), re.I)
        work.setenv(TFE_ADDRESS=self.hcp.url, TFE_TOKEN=self.hcp.token, KUBECONFIG=self.cluster.kubeconfig)
        work.setenv(CODER_URL=self.coder.url, CODER_SESSION_TOKEN=self.coder.token)
        work.setenv(VAULT_ADDR=self.vault.url, VAULT_TOKEN=self.vault.token)
        work.setenv(FROM_ENV=planted("from_env"), TF_VAR_shell=planted("shell"))

    def plant(self):
        work, vault = self.work, self.vault
        for suffix, shape in FILES.items():
            work.write(f"secrets/v.{suffix}", shape.format(f"in_{suffix}", planted(f"in_{suffix}")))
        work.write("secrets/text", planted("from_file"))
        self.cluster.apply(secret("remote", cluster_secret=planted("cluster_secret")))
        vault.put("app", {"vault": planted("vault")})
        vault.http.post("sys/mounts/transit", json={"type": "transit"}).raise_for_status()
        vault.http.post("transit/keys/sops").raise_for_status()
        work.write("secrets/s.yaml", f"sops_value: {planted('sops')}\n")
        transit = f"--hc-vault-transit={vault.url}/v1/transit/keys/sops"
        subprocess.run([require("sops"), "--encrypt", "--in-place", transit, "secrets/s.yaml"], check=True)
        output = f'output "state_output" {{\n  value = "{planted("state_output")}"\n  sensitive = true\n}}\n'
        base = work.write("secrets/base/main.tf", output).parent
        subprocess.run([require("tofu"), "apply", "-auto-approve"], cwd=base, check=True, capture_output=True)
        for name in ("base", "app"):
            self.hcp.add_workspace(name)
        self.hcp.set_outputs("base", {"workspace_output": planted("workspace_output")}, sensitive=["workspace_output"])
        work.write("module/a.auto.tfvars", f'auto_tfvars = "{planted("auto_tfvars")}"\n')
        work.write("template/main.tf", variables(**dict.fromkeys(SOURCES, "type = string;sensitive = true")))
        self.declare("type = string")
        self.write_manifests(planted("inline"))

    def declare(self, body):
        """Only the sources mark most of them, so the engine itself would print them."""
        bodies = {name: body.replace("NAME", name) for name in SOURCES}
        bodies |= {name: f"sensitive = true;default = null;{body.replace('NAME', name)}" for name in MARKED_BY_MODULE}
        bodies["default"] = f'sensitive = true;default = "{planted("default")}"'
        shown = "".join(f'output "{name}" {{\n  value = var.{name}\n}}\n' for name in SOURCES)
        self.work.write("module/main.tf", variables(**bodies) + shown)

    def write_manifests(self, inline):
        values = [
            {"name": "inline", "value": inline, "sensitive": True},
            {"name": "from_env", "valueFrom": {"env": "FROM_ENV"}, "sensitive": True},
            {"name": "from_file", "valueFrom": {"file": "secrets/text"}, "sensitive": True},
            {"name": "from_key", "valueFrom": {"secretKeyRef": {"name": "local", "key": "key"}}},
        ]
        sources = [
            *({"kind": "File", "path": f"secrets/v.{suffix}", "sensitive": True} for suffix in FILES),
            *({"kind": "Secret", "name": name} for name in ("local", "remote")),
            {"kind": "ConfigMap", "name": "plain"},
            {"kind": "Sops", "path": "secrets/s.yaml", "varsKeys": ["sops_value:sops"]},
            {"kind": "Vault", "path": "app"},
            {"kind": "Outputs", "module": "secrets/base"},
            {"kind": "Outputs", "workspace": {"organization": "acme", "name": "base"}},
        ]
        environment = {
            "env": [{"name": "TF_VAR_task_env", "value": planted("task_env"), "sensitive": True}],
            "envFrom": [{"secretRef": {"name": "task"}, "prefix": "TF_VAR_"}],
        }
        targets = [
            {"file": {"path": "secrets/out.tfvars"}},
            {"workspace": {"organization": "acme", "name": "app", "run": "plan"}},
            {"variableSet": {"organization": "acme", "name": "shared"}},
            {"secret": {"name": "delivered", "format": "env"}},
        ]
        self.work.manifests(
            layer("shadowed", selector={}, priority=-1, vars={"vault": planted("shadowed")}),
            layer("secrets", selector={}, vars=values, varsFrom=sources, variables=[environment]),
            stack("template", module="template", targets=[{"coder": {"template": "app"}}]),
            stack(
                module="module",
                credentials=[{"secretNameRef": {"name": "login"}}],
                taskOptions=[{"for": ["preplan"], "script": {"inline": "env"}}],
                targets=targets,
            ),
            secret("local", key=planted("from_key"), project_secret=planted("project_secret")),
            secret("task", task_env_from=planted("task_env_from")),
            secret("login", CLOUD_PASSWORD=planted("login")),
            config_map("plain", config_map=planted("config_map")),
        )

    def watch_processes(self):
        start = subprocess.Popen.__init__

        def spy(process, words, *more, **options):
            self.seen.append(("the arguments of a process", str(words)))
            start(process, words, *more, **options)

        self.work.monkeypatch.setattr(subprocess.Popen, "__init__", spy)

    def run(self, line, *formats, more=(), code=0):
        for words in [["--format", each] for each in formats] or [[]]:
            ran = self.work.run("--verbose", *line.split(), *words, *more, code=code)
            self.seen.append((f"{line} {words}", ran.text))

    def read_everything(self, code):
        self.run("resolve app", "tfvars", "json", "yaml", "env", more=FLAG, code=code)
        self.run("resolve app --remote", code=code)
        self.run("explain app", "text", "json", more=FLAG, code=None)
        self.run("check app", "text", "json", "github", "sarif", more=FLAG, code=code)
        self.run("plan", "text", "json", "markdown", code=code)
        self.run("affected --since HEAD", "text", "json", code=None)
        self.run("report --html report.html", code=None)
        self.seen.append(("the report", (self.work / "report.html").read_text()))

    def leftovers(self):
        """All but the files that the test wrote, the var file that is a target, and the engine's own state."""
        root = self.work.folder.parent
        for folder in (root / "tmp", root / "home", self.work / ".varsmith", self.work / "module"):
            for path in folder.rglob("*"):
                if path.is_file() and not re.search(r"^main\.tf$|^a\.auto\.tfvars$|\.tfstate", path.name):
                    yield str(path), path.read_bytes().decode("latin-1")
        with psycopg.connect(self.database) as connection:
            for table in ("states", "events", "versions"):
                yield table, str(connection.execute(f"SELECT * FROM varsmith_{table}").fetchall())
        for each in self.cluster.list("v1", "Secret", "default"):
            if (name := each["metadata"]["name"]) != "remote":
                stored = [base64.b64decode(text) for text in each["data"].values()] if name != "delivered" else []
                yield f"Secret {name}", str([each["metadata"], stored])
        for holder in ("app", self.hcp.varsets["shared"]):
            for category in ("terraform", "env"):
                for name, each in self.hcp.variables(holder, category).items():
                    yield f"HCP's {name}", each.description + ("" if each.sensitive else each.value)
        yield "the requests' addresses", str([(each.path, each.query) for each in self.hcp.requests])

    def leaks(self):
        found = ((where, self.pattern.search(text)) for where, text in [*self.seen, *self.leftovers()])
        return [(where, hit.string[max(hit.start() - 200, 0) : hit.end() + 20]) for where, hit in found if hit]


@pytest.fixture
def scene(work, tmp_path_factory):
    with ExitStack() as running:
        servers = [HcpServer(), CoderServer()]
        servers += [kind(tmp_path_factory.mktemp("server")) for kind in (Cluster, Vault, Postgres)]
        yield Scene(work, [running.enter_context(server) for server in servers])


def test_no_secret_is_printed_stored_or_passed(scene):
    work = scene.work
    scene.plant()
    work.commit()
    scene.watch_processes()
    assert work.values("app", *FLAG) == {name: planted(name) for name in SOURCES + MARKED_BY_MODULE}

    scene.read_everything(0)
    scene.hcp.set_variable("app", "inline", planted("adopted"))
    scene.run("apply --auto-approve", "text", "json")
    scene.run("exec app -- tofu -chdir=module validate")
    scene.run("run app apply --auto-approve")

    # A rotation, so that there are old secrets and differences to show.
    scene.write_manifests(planted("rotated"))
    scene.run("run app destroy --auto-approve")
    scene.run("plan", "text", "json", "markdown")
    scene.run("affected --since HEAD", "text", "json")
    scene.run("apply --auto-approve")
    scene.run("history app", "text", "json")
    scene.run("diff app@v1 app", "text", "json")
    scene.run("promote app v1 --auto-approve", code=1)
    scene.run("promote app v1 --auto-approve --secrets old", "text", "json")
    scene.run("import --workspace acme/app")
    for store in (scene.database.replace("@", f":{planted('database')}@"), "kubernetes"):
        scene.run(f"copy-store .varsmith/state.db {store}")
        scene.run(f"history app --store {store}")
    scene.run(f"history app --store {scene.database.replace('@', ':' + planted('database') + '@')}_absent", code=1)

    # Services that fail, in the middle of a delivery too.
    for server in (scene.hcp, scene.coder):
        server.fault("POST", "", 422, times=None)
        server.fault("PATCH", "", 422, times=None)
    scene.write_manifests(planted("refused"))
    scene.run("apply --auto-approve", "text", "json", code=1)
    for server in (scene.hcp, scene.coder):
        server.clear_faults()
    scene.coder.fail_next_import(f"Error: bad value {planted('refused')}", error=f"with {planted('vault')}")
    scene.run("apply --auto-approve", code=1)
    scene.run("release app --auto-approve", "json")

    # Values that do not suit the module.
    failing = 'validation {;condition = var.NAME == "";error_message = "Not ${var.NAME}, ${upper(var.NAME)}.";}'
    erring = 'validation {;condition = tonumber(var.NAME) > 0;error_message = "No.";}'
    for body in ("type = number", "type = map(object({ a = bool }))", failing, erring):
        scene.declare(body)
        scene.read_everything(None if body is erring else 1)
        scene.run("check --engine terraform", code=None)
        scene.run("run app plan", code=1)
    scene.declare("type = string")

    # Syntax errors on and beside a secret, and a wrong key.
    for suffix, shape in FILES.items():
        work.write(f"secrets/v.{suffix}", shape.format("a", planted("beside")) + f'"{planted("broken")} = [ {{\n')
    work.write("module/a.auto.tfvars", f"auto_tfvars = {planted('bare')} !\n")
    scene.read_everything(1)
    work.setenv(VARSMITH_KEY=planted("wrong-key"))
    scene.run("diff app@v1 app@v2 --show-sensitive", code=1)
    scene.run(f"resolve app -var {planted('no-name')}", code=1)
    scene.run(f"resolve app -var flag=half {planted('stray')}", code=1)
    work.write("varsmith.yaml", (work / "varsmith.yaml").read_text().replace(MARK, f"{MARK}: [") + "\n")
    scene.run("check", "text", "json", "github", "sarif", code=1)

    assert scene.leaks() == []
    scene.seen.append(("a control", base64.b64encode(f"a{planted('vault')}".encode()).decode()))
    assert len(scene.leaks()) == 1
