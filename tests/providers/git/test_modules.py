"""Modules from git and from ConfigMaps, on real git and OpenTofu."""

import base64
import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from tests.servers.http import Refusal, Server, route
from tests.servers.programs import require
from tests.support import config_map, secret, stack
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.fronts.wiring.machine import open_machine, read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.fronts.wiring.tenant_access import TENANT_FILES, TenantAccess
from varsmith.language.problems import VarsmithError
from varsmith.model.module.engine import find_engine

PASSWORD = "plain as $day'4821"


def module(edition):
    return f"""
        variable "edition" {{ default = "{edition}" }}
        resource "terraform_data" "it" {{ input = var.edition }}
        output "edition" {{ value = terraform_data.it.output }}
    """


class Repository:
    def __init__(self, work):
        self.work, self.folder = work, work.folder.parent / "modules"
        self.first = self.publish("first")

    def publish(self, edition):
        self.work.write("../modules/cluster/main.tf", module(edition))
        return self.work.commit(self.folder)

    def git(self, *words):
        return self.work.git(*words, cwd=self.folder)


@pytest.fixture
def repository(work):
    require("git")
    return Repository(work)


def use(work, *objects, url="../modules", path="cluster", spec=None, **fields):
    work.manifests(stack(module={"git": {"url": url, "path": path, **fields}}, **spec or {}), *objects)


def edition(work, *words):
    return work.values(*words)["edition"]


def refused(work, *words):
    return work.run("resolve", *words, code=1).err


class GitServer(Server):
    """`git http-backend`, behind a password once `login` is set."""

    login = moved_to = None

    def __init__(self, root, **options):
        super().__init__(**options)
        self.root = root

    def admit(self, request):
        if self.moved_to:
            raise Refusal(301, headers={"Location": f"{self.moved_to}{request.path}?service=git-upload-pack"})
        wanted = self.login and f"Basic {base64.b64encode(self.login.encode()).decode()}"
        if wanted and request.headers["Authorization"] != wanted:
            raise Refusal(401, headers={"WWW-Authenticate": 'Basic realm="git"'})

    @route("GET", "/modules/info/refs")
    @route("POST", "/modules/git-upload-pack")
    def backend(self, request):
        environ = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "PATH_INFO": request.path,
            "QUERY_STRING": "service=git-upload-pack",
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
        }
        done = subprocess.run([require("git"), "http-backend"], env=environ, input=request.body, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        return 200, body, dict(line.split(": ", 1) for line in head.decode().splitlines())


@pytest.fixture
def server(work, repository):
    with GitServer(repository.folder.parent, tls=True) as server:
        work.setenv(GIT_SSL_CAINFO=server.ca_file, NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
        server.repository_url = f"{server.url}/modules"
        yield server


def downloads(server):
    return sum(b"command=fetch" in request.body for request in server.requests)


def test_a_ref_is_a_branch_a_tag_or_a_commit_and_is_downloaded_once(work, repository, server):
    tagged = repository.publish("tagged")
    repository.git("tag", "--annotate", "--message=release", "v1.0")
    repository.publish("branched")
    repository.git("branch", "feature/x")
    repository.git("branch", "v1.0")
    repository.publish("latest")
    refs = {
        repository.first[:8]: "first",
        repository.first: "first",
        "refs/tags/v1.0": "tagged",
        "v1.0": "tagged",
        tagged: "tagged",
        "feature/x": "branched",
        "main": "latest",
        "HEAD": "latest",
    }
    for ref, expected in [*refs.items()] * 2:
        use(work, url=server.repository_url, ref=ref)
        assert edition(work) == expected, ref
    assert downloads(server) == 4
    repository.publish("moved")
    assert edition(work) == "moved"


def test_a_cached_commit_needs_no_network(work, repository, server):
    use(work, url=server.repository_url, ref=repository.first)
    assert "because of --offline" in refused(work, "--offline")
    assert edition(work) == "first"
    server.requests.clear()
    assert edition(work) == edition(work, "--offline") == "first"
    use(work, url=f"http://{server.host}/modules")
    assert "because of --offline" in refused(work, "--offline")
    assert not server.requests


def test_a_silent_git_server_times_out(work, server, monkeypatch):
    monkeypatch.setattr("varsmith.providers.git.program._TIMEOUT", 0.3)
    server.latency = 3
    use(work, url=server.repository_url)
    assert "git ls-remote took more than" in refused(work)


def test_stacks_share_one_look_up(work, server):
    git = {"url": server.repository_url, "path": "cluster"}
    work.manifests(*(stack(f"s{n}", module={"git": git}) for n in range(10)))
    work.run("check")
    assert sum(request.method == "GET" for request in server.requests) == 2  # one to list, and one to fetch


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"ref": "mian"}, 'Did you mean "main"?'),
        ({"ref": "abcdef12"}, "names no branch, tag or single commit"),
        ({"ref": "0" * 39 + "1"}, "git fetch failed"),
        ({"path": "absent"}, 'has no folder "absent"'),
        ({"path": "../.."}, "leads out of the repository"),
        ({"url": "../absent"}, "does not appear to be a git repository"),
        ({"url": "https://me:hunter2@127.0.0.1:1/x"}, "holds a password"),
        ({"url": "git::https://127.0.0.1:1/x//cluster?ref=v1"}, "Terraform module source"),
    ],
)
def test_a_wrong_reference_says_what_is_wrong(work, repository, fields, cause):
    use(work, **fields)
    message = refused(work)
    assert cause in message
    assert "varsmith.yaml:" in message
    assert "hunter2" not in message


def test_a_password_reaches_its_own_host_only_and_is_stored_nowhere(work, repository, server):
    server.login = f"deploy:{PASSWORD}"
    work.git("config", "--global", "credential.helper", "store")
    use(work, url=server.repository_url)
    assert "Check the module's secretRef" in refused(work)
    login = secret("login", username="deploy", password=PASSWORD + "\n")
    use(work, login, url=server.repository_url, secretRef={"name": "login"})
    assert edition(work) == "first"
    assert not any(b"4821" in path.read_bytes() for path in work.folder.parent.glob("home/**/*") if path.is_file())
    with GitServer(server.root) as elsewhere:
        elsewhere.login, server.moved_to = server.login, elsewhere.url
        refused(work)
        assert [request.headers["Authorization"] for request in elsewhere.requests] == [None]
    use(work, secret("login", token=PASSWORD), url=server.repository_url, secretRef={"name": "login"})
    assert "holds no login for git" in refused(work)
    use(work, login, url="http://git.invalid/modules", secretRef={"name": "login"})
    work.setenv(GIT_ALLOW_PROTOCOL="file")
    assert "unencrypted" in refused(work)


def test_an_ssh_identity_is_a_private_file_that_does_not_outlive_the_fetch(work, repository):
    # In place of a server: the real ssh reads the options, and git's own program answers.
    ssh = f"""\
        #!/bin/sh
        {require("ssh")} -G "$@" > {work / "options"}
        identity=$(sed -n 's/^identityfile //p' {work / "options"})
        (ls -l "$identity"; cat "$identity") > {work / "identity"}
        exec git upload-pack {repository.folder}
    """
    work.write("bin/ssh", ssh).chmod(0o755)
    work.setenv(PATH=f"{work / 'bin'}{os.pathsep}{os.environ['PATH']}", VARSMITH_CACHE=work / "my cache")
    login = secret("login", identity="the\r\nkey", known_hosts="the hosts")
    use(work, login, url="git@127.0.0.1:modules.git", secretRef={"name": "login"})
    assert edition(work) == "first"
    listing, content = (work / "identity").read_bytes().split(b"\n", 1)
    assert (listing[:10], content) == (b"-rw-------", b"the\nkey\n")
    assert {"identitiesonly yes", "batchmode yes"} <= {*(work / "options").read_text().splitlines()}
    assert not list((work / "my cache").rglob("identity"))
    use(work, url="ssh://git@127.0.0.1/modules.git")
    assert as_the_operator(work).checkout.commit == repository.first
    assert {"identityfile none", "identityagent none"} <= {*(work / "options").read_text().splitlines()}


@pytest.mark.parametrize("target", ["/etc", "../..", "../../absent", "../here/..", "../../modules/cluster", "link"])
def test_no_link_leads_out_of_a_checkout(work, repository, target):
    (repository.folder / "here").symlink_to(".")
    (repository.folder / "cluster/link").symlink_to(target)
    repository.publish("linked")
    use(work)
    assert "the link cluster/link leads out of the repository" in refused(work)
    assert not list(work.folder.parent.glob("home/.cache/varsmith/git/*/*"))


def test_a_git_hooks_environment_leaves_the_users_repository_alone(work, repository):
    use(work)
    work.commit()
    before = sorted((work / ".git").rglob("*")), (work / ".git/index").read_bytes()
    work.setenv(GIT_DIR=work / ".git", GIT_INDEX_FILE=work / ".git/index", GIT_OBJECT_DIRECTORY=work / ".git/objects")
    assert edition(work) == "first"
    assert (sorted((work / ".git").rglob("*")), (work / ".git/index").read_bytes()) == before


def as_the_operator(work, allowed=()):
    with ExitStack() as cleanup:
        machine = open_machine(os.environ, find_engine(None, os.environ), Workers(Clock(), Progress()), cleanup)
        project = read_manifests(machine.files, [work / "varsmith.yaml"])
        access = TenantAccess(os.environ, allowed, checkouts=None)
        setup = machine.setup(project, None)._replace(files=TENANT_FILES, access=access)
        return build_reading(setup).modules.of_stack(*project.stacks.values())


@pytest.mark.parametrize(
    "url", ["../modules", "file://{}", "{}", "http://127.0.0.1:1/m", "git://127.0.0.1:1/m", "ext::true", "fd::1"]
)
def test_the_operator_takes_only_https_and_ssh(work, repository, url):
    use(work, url=url.format(repository.folder))
    with pytest.raises(VarsmithError, match="only from https and ssh"):
        as_the_operator(work)


def test_the_operator_lends_no_login_and_keeps_namespaces_apart(work, repository, server):
    server.login = "deploy:hunter2"
    work.write("../home/.netrc", "machine 127.0.0.1 login deploy password hunter2\n")
    header = f"Authorization: Basic {base64.b64encode(server.login.encode()).decode()}"
    work.setenv(GIT_CONFIG_COUNT=1, GIT_CONFIG_KEY_0="http.extraHeader", GIT_CONFIG_VALUE_0=header)
    place = {"url": server.repository_url, "ref": repository.first}
    use(work, secret("login", username="deploy", password="hunter2"), secretRef={"name": "login"}, **place)
    assert as_the_operator(work).checkout.commit == repository.first
    use(work, spec={"namespace": "other"}, **place)
    with pytest.raises(VarsmithError, match="could not read Username"):
        as_the_operator(work)
    assert edition(work) == "first"


def test_a_redirect_does_not_get_round_the_operators_rules(work, server):
    use(work, url=server.repository_url)
    with pytest.raises(VarsmithError, match="not among the addresses"):
        as_the_operator(work, ["git.invalid"])
    with GitServer(server.root) as elsewhere:
        server.moved_to = elsewhere.url
        with pytest.raises(VarsmithError, match=r"not supported|disabled"):
            as_the_operator(work)
        with pytest.raises(VarsmithError, match="301"):
            as_the_operator(work, [server.host])
        assert not elsewhere.requests


def test_a_git_module_runs_in_a_copy_whose_state_outlives_a_new_commit(work, repository):
    work.write("../modules/shared/main.tf", 'output "name" { value = "shared" }')
    work.write("../modules/common.tf", 'module "shared" { source = "../shared" }')
    work.write("../modules/cluster/old.tf", 'resource "terraform_data" "old" {}')
    work.write("../modules/cluster/notes/today", "")
    (repository.folder / "cluster/common.tf").symlink_to("../common.tf")
    first = repository.publish("first")
    use(work, spec={"taskOptions": [{"for": ["setup"], "script": {"inline": "echo 'locals { a = 1 }' >> main.tf"}}]})
    work.commit()
    assert "2 added" in work.run("run", "app", "apply", "--auto-approve").out
    assert "No changes" in work.run("run", "app", "plan").out
    (repository.folder / "cluster/old.tf").unlink()
    shutil.rmtree(repository.folder / "cluster/notes")
    work.write("../modules/cluster/notes", "now a file")
    second = repository.publish("second")
    assert "0 added, 1 changed, 1 destroyed" in work.run("run", "app", "apply", "--auto-approve").out
    assert work.run("exec", "--", "tofu", "output", "-raw", "edition").out == "second"
    assert [version["moduleCommit"] for version in work.history()["versions"]] == [second, first]
    assert work.git("status", "--porcelain") == repository.git("status", "--porcelain") == ""
    assert not list(work.folder.parent.glob("home/.cache/**/*.tfstate"))


def test_two_refs_of_one_module_are_known_to_share_a_backend(work, repository):
    work.write("../modules/cluster/backend.tf", 'terraform {\nbackend "s3" { key = "k" }\n}')
    refs = {"old": repository.publish("old"), "new": repository.publish("new")}
    git = {"url": "../modules", "path": "cluster"}
    work.manifests(*(stack(name, module={"git": git | {"ref": ref}}) for name, ref in refs.items()))
    assert "would share one state" in work.run("exec", "new", "--", "true", code=1).err


def test_a_config_map_module_gives_each_stack_a_state_of_its_own(work):
    files = {"main.tf": module("default"), "terraform.tfvars": 'edition = "tfvars"'}
    shared = {"configMap": {"name": "module"}}
    stacks = stack("a", module=shared), stack("b", module=shared, vars={"edition": "b"})
    work.manifests(*stacks, config_map("module", **files))
    work.run("run", "a", "apply", "--auto-approve")
    work.run("exec", "b", "--", "tofu", "apply", "-auto-approve")
    states = [work / f".varsmith/stacks/default/{name}/work/terraform.tfstate" for name in "ab"]
    assert [json.loads(state.read_text())["outputs"]["edition"]["value"] for state in states] == ["tfvars", "b"]
    work.manifests(*stacks, config_map("module", **{"other.tf": module("changed")}))
    assert '"tfvars" -> "changed"' in work.run("exec", "a", "--", "tofu", "plan", "-no-color").out


def test_a_config_map_modules_keys_must_be_file_names(work):
    work.manifests(stack(module={"configMap": {"name": "module"}}), config_map("module", **{"../main.tf": ""}))
    assert "no file name" in refused(work)


def test_a_repositorys_hash_need_not_be_this_machines_default(work, repository):
    work.setenv(GIT_DEFAULT_HASH="sha256")
    use(work)
    assert edition(work) == "first"
    shutil.rmtree(repository.folder)
    commit = repository.publish("second")
    assert len(commit) == 64
    work.setenv(GIT_DEFAULT_HASH=None)
    for number, ref in enumerate(["main", commit, commit[:12], commit[:41].upper()]):
        work.setenv(VARSMITH_CACHE=work / f"../cache{number}")
        use(work, ref=ref)
        assert edition(work) == "second"


def test_an_older_commit_is_found_where_the_server_gives_only_the_tips(work, repository):
    repository.publish("second")
    work.git("config", "--global", "protocol.version", "0")
    use(work, ref=repository.first.upper())
    assert edition(work) == "first"


def test_a_login_with_a_line_break_is_not_handed_to_git(work, server):
    use(work, secret("git", password="s3cret\nusername=other"), url=server.repository_url, secretRef={"name": "git"})
    assert "line break" in refused(work)
    assert not server.requests
