"""`import` from the resources of the three other operators."""

import itertools
import json
import random
import subprocess
import sys

import pytest
import yaml

from tests.providers.hcp.test_import import AWKWARD, held, put, spec_of
from tests.servers.hcp import HcpServer
from tests.servers.kube import Cluster
from tests.servers.programs import require
from tests.support import COMMAND, REPOSITORY, SHARED, config_map, secret, variables

SAMPLES = REPOSITORY / "tests/providers/resources"
OBJECTS = (
    config_map("settings", size="medium", region="us-east-2"),
    secret("database", password="hunter2", size="large"),
)


def sample(name, **changes):
    """The documents of a sample, with these fields of the resource's spec replaced. None removes one."""
    *others, resource = yaml.safe_load_all((SAMPLES / f"{name}.yaml").read_text())
    resource["spec"] = {field: value for field, value in (resource["spec"] | changes).items() if value is not None}
    return [*others, resource]


def convert(work, documents, *words, code=0):
    work.manifests(*documents, name="old.yaml")
    return work.run("import", "old.yaml", *words, code=code)


def adopt(work, ran, *objects):
    """Makes the project of what was imported."""
    work.write("varsmith.yaml", ran.out.encode())
    work.manifests(*objects, name="objects.varsmith.yaml")


# HashiCorp's operator


def test_a_workspace_resource_delivers_what_the_operator_did(work):
    with HcpServer() as hcp:
        hcp.add_workspace("network-prod")
        put(hcp, "stray", "x")
        put(hcp, "STRAY", "x", category="env", sensitive=True)
        put(hcp, "password", "hunter2", sensitive=True)
        ran = convert(work, sample("workspace"), "--address", hcp.url)
        adopt(work, ran, *OBJECTS, secret("hcp", token=hcp.token))
        work.apply()
    assert held(hcp) == {
        ("region", "terraform"): ("eu-west-1", False, False),
        ("version_text", "terraform"): ("1.30", False, False),
        ("answer", "terraform"): ("y", False, False),
        ("zones", "terraform"): ('["a", "b"]', True, False),
        ("size", "terraform"): ("medium", False, False),
        ("password", "terraform"): ("hunter2", False, True),
        ("TF_LOG", "env"): ("info", False, False),
    }
    assert yaml.safe_load(ran.out)["metadata"]["labels"] == {"ring": "prod"}
    comments = " ".join(line.lstrip("# ") for line in ran.out.splitlines() if line.startswith("#"))
    assert "With tolerate, variables that others put in the workspace stay." in comments
    assert "Not carried over: allowDestroyPlan, terraformVersion, variableSets." in comments


@pytest.mark.parametrize(("theirs", "ours"), [(None, None), ("retain", None), ("soft", None), ("destroy", "delete")])
def test_a_workspace_resource_keeps_its_deletion_policy(work, theirs, ours):
    ran = convert(work, sample("workspace", deletionPolicy=theirs))
    assert spec_of(ran).get("deletionPolicy") == ours
    assert ('Set its deletionPolicy to "retain" first' in ran.err) == (theirs in ("soft", "destroy"))


def test_hcl_behind_a_reference_needs_a_declared_type(work):
    listed = [{"name": "zones", "hcl": True, "valueFrom": {"configMapKeyRef": {"name": "lists", "key": "zones"}}}]
    resource = sample("workspace", terraformVariables=listed, environmentVariables=[{"name": "zones", "value": "a"}])
    ran = convert(work, resource)
    assert spec_of(ran)["policy"]["exclude"] == ["zones"]
    assert "the other variable called zones is not delivered either" in ran.err
    work.write("module/main.tf", variables(zones="type = list(string)"))
    adopt(work, convert(work, resource, "--module", "module"), config_map("lists", zones='["a", "b",]'))
    assert work.values() == {"zones": ["a", "b"]}


# tofu-controller


def test_a_tofu_controller_resource(work):
    ran = convert(work, sample("tofu-controller"))
    spec = spec_of(ran)
    git = {"url": "https://git.example.com/platform/modules.git", "ref": "v2.1.0", "path": "cluster"}
    assert spec["module"] == {"git": git | {"secretRef": {"name": "git"}}}
    assert spec["backendConfig"] == {"secret_suffix": "cluster", "namespace": "default", "in_cluster_config": True}
    assert (spec["suspend"], spec["workspace"]) == (True, "prod")
    assert spec["targets"] == [{"job": {"serviceAccountName": "tf-runner", "destroyOnDelete": True}}]
    assert spec["variables"][0]["env"][1] == {"name": "HTTPS_PROXY", "value": "http://proxy.example.com:3128/$HOME"}
    assert "set its destroyResourcesOnDeletion to false first" in ran.err
    assert "set the job's approve to auto" in ran.err
    assert "Not carried over: runnerPodTemplate.spec.nodeSelector, writeOutputsToSecret." in ran.err


def test_tofu_controllers_precedence_is_kept(work):
    work.write("cluster/main.tf", variables(values="", region="", size="", pool="", db_password="", last=""))
    work.write("env/prod.tfvars", 'last = "file"\n')
    resource = sample("tofu-controller", tfVarsFiles=["env/prod.tfvars"])
    resource[1]["spec"]["varsFrom"].append({"kind": "ConfigMap", "name": "more"})
    adopt(work, convert(work, resource, "--module", "cluster"), *OBJECTS, config_map("more", last="reference"))
    assert work.values() == {
        "values": {"team": "data"},
        "pool": {"min": 1, "spot": True, "zones": ["a", "b"]},
        "region": "us-east-2",  # a reference beats an inline value
        "size": "large",  # and a later reference an earlier one
        "db_password": "hunter2",
        "last": "file",
    }


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"tfVarsFiles": ["prod.tfvars"]}, "The values in prod.tfvars (tfVarsFiles) are missing"),
        ({"values": {"id": "${{ .network.id }}"}}, "values is left out"),
        ({"vars": [{"name": "a", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}]}, "a is null, as it was"),
        ({"sourceRef": {"kind": "OCIRepository", "name": "modules"}}, "Set spec.module"),
        ({"cloud": {"organization": "acme", "workspaces": {"name": "a"}}}, "use a workspace target"),
        (
            {"fileMappings": [{"location": "workspace", "path": "z.auto.tfvars", "secretRef": {"name": "s"}}]},
            "does not get the file z.auto.tfvars (fileMappings). Add its values",
        ),
        ({"upgradeOnInit": False}, "upgradeOnInit"),
    ],
)
def test_what_tofu_controller_does_otherwise_is_noted(work, changes, note):
    assert note in convert(work, sample("tofu-controller", **changes)).err


@pytest.mark.parametrize("changes", [{"planOnly": True}, {"destroy": True}, {"targets": ["module.one"]}])
def test_a_limited_resource_is_not_told_to_apply_everything(work, changes):
    ran = convert(work, sample("tofu-controller", **changes))
    assert f"A job has no {next(iter(changes))}" in ran.err
    assert "approve to auto" not in ran.err


@pytest.mark.parametrize("text", ["0644", "y", "N", "0x1F", "0o17", "1_000"])
def test_a_scalar_that_kubernetes_reads_otherwise_is_refused(work, text):
    original = (SAMPLES / "tofu-controller.yaml").read_text()
    work.write("old.yaml", original.replace("min: 1", f"min: {text}"))
    assert "old.yaml:26:20" in work.run("import", "old.yaml", code=1).err
    work.write("old.yaml", original.replace("min: 1", f"min: '{text}'"))
    assert f'min: "{text}"' in work.run("import", "old.yaml").out.replace("'", '"')


# GalleyBytes' operator


def test_a_galleybytes_resource(work):
    ran = convert(work, sample("galleybytes"))
    spec = spec_of(ran)
    assert spec["backendConfig"] == {"bucket": "state", "key": "bucket.tfstate", "region": "eu-west-1"}
    assert spec["credentials"] == [{"secretNameRef": {"name": "database"}}]
    assert spec["taskOptions"][-1] == {"for": ["postapply"], "script": {"inline": "echo done\n"}}
    job = {"engine": "terraform", "image": "hashicorp/terraform:1.5.7", "serviceAccountName": "terraform"}
    assert (spec["suspend"], spec["targets"]) == (True, [{"job": job | {"destroyOnDelete": True}}])
    assert "set its ignoreDelete to true first" in ran.err
    assert "Not carried over: keepLatestPodsOnly." in ran.err
    assert spec_of(convert(work, sample("galleybytes", ignoreDelete=True)))["targets"] == [{"job": job}]


def test_an_inline_module_comes_along(work):
    module = {"inline": variables(name="", region="", size="")}
    adopt(work, convert(work, sample("galleybytes", terraformModule=module)), *OBJECTS)
    assert work.values() == {"name": "logs", "region": "eu-west-1", "size": "medium"}


@pytest.mark.parametrize(
    ("source", "git"),
    [
        ("git::https://example.com/m//a/b?ref=v1", {"url": "https://example.com/m", "ref": "v1", "path": "a/b"}),
        ("git@example.com:org/m.git//a", {"url": "git@example.com:org/m.git", "path": "a"}),
        ("ssh://git@example.com/m.git?depth=1&ref=main", {"url": "ssh://git@example.com/m.git", "ref": "main"}),
        ("github.com/org/m/a/b?ref=v1", {"url": "https://github.com/org/m", "ref": "v1", "path": "a/b"}),
        ("github.com/org/m//a", {"url": "https://github.com/org/m", "path": "a"}),
        ("https://github.com/org/m", {"url": "https://github.com/org/m"}),
        ("https://github.com/org/m/archive/v1.zip", None),
        ("org/network/aws", None),
    ],
)
def test_module_addresses(work, source, git):
    ran = convert(work, sample("galleybytes", terraformModule={"source": source}))
    assert spec_of(ran).get("module") == (git and {"git": git})
    assert ("not a git repository" in ran.err) == (git is None)


@pytest.mark.parametrize("seed", range(12))
def test_the_plan_task_keeps_the_environment_that_its_pod_had(work, seed):
    chance, names, serial = random.Random(seed), ["A", "B", "C", "TF_VAR_a", "TF_VAR_b"], itertools.count()

    def some(names):
        return {name: f"value-{next(serial)}" for name in chance.sample(names, chance.randrange(3))}

    data = {f"map{number}": some(names) for number in range(4)}
    credentials = some(names[:3])
    options = [
        {
            "for": chance.choice([["*"], ["*"], ["plan"], ["init", "plan"]]),
            "envFrom": [{"configMapRef": {"name": name}}] * chance.randrange(2),
            "env": [{"name": key, "value": text} for key, text in some(names).items()],
        }
        for name in data
    ]
    pod = {}
    for source in (source for option in options for source in option["envFrom"]):
        pod |= data[source["configMapRef"]["name"]]
    pod |= credentials | {each["name"]: each["value"] for option in options for each in option["env"]}

    record = f"{sys.executable} -c 'import json, os; print(json.dumps(dict(os.environ)))' > {work / 'env.json'}"
    options += [{"for": ["init"], "script": {"inline": "true"}}, {"for": ["plan"], "script": {"inline": record}}]
    work.write("module/main.tf", variables(a='default = ""', b='default = ""'))
    used = [{"secretNameRef": {"name": "cloud"}}] if credentials else None
    ran = convert(
        work, sample("galleybytes", taskOptions=options, credentials=used, backend=None), "--module", "module"
    )
    objects = [config_map(name, **keys) for name, keys in data.items()]
    work.write("varsmith.yaml", ran.out.replace("suspend: true", "suspend: false").encode())
    work.manifests(*objects, secret("cloud", **credentials), name="objects.varsmith.yaml")
    assert work.values() == {name: pod.get(f"TF_VAR_{name}", "") for name in "ab"}
    require("tofu")
    work.run("run", "bucket", "plan")
    seen = json.loads((work / "env.json").read_text())
    assert {name: seen.get(name) for name in names[:3]} == {name: pod.get(name) for name in names[:3]}


# All three


def test_no_inline_secret_is_copied(work):
    work.write("module/main.tf", variables(marked="sensitive = true"))
    environment = [{"name": "TF_VAR_marked", "value": "inline-1"}, {"name": "COPY", "value": "$(TF_VAR_marked)"}]
    listed = [{"name": "marked", "value": "inline-2"}]
    (workspace,) = sample(
        "workspace",
        terraformVariables=listed,
        environmentVariables=[{"name": "KEY", "value": "inline-3", "sensitive": True}],
        notifications=[{"name": "chat", "type": "generic", "token": "inline-4"}],
    )
    workspace["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "inline-5"}
    cloud = {"organization": "acme", "workspaces": {"name": "a"}, "token": "inline-6"}
    documents = [workspace, *sample("tofu-controller", vars=listed, cloud=cloud), secret("other", key="inline-7")]
    documents += sample("galleybytes", taskOptions=[{"for": ["*"], "env": environment}])
    ran = convert(work, documents, "--module", "module")
    assert "inline-" not in ran.text
    assert "Put it in Secret network-sensitive, key env.KEY" in ran.err
    assert "Resources of these kinds are not copied: Secret." in ran.err
    for source in ("git::https://me:inline-8@example.com/m.git?sshkey=inline-9", "https://inline-8@github.com/org/m"):
        ran = convert(work, sample("galleybytes", terraformModule={"source": source}))
        assert "inline-" not in ran.text
        assert "credentials in the module's URL are not copied" in ran.err


def test_a_name_cannot_escape_its_comment(work):
    listed = [{"name": "a\nkind: Secret\u2028b: c", "hcl": True, "value": "f()"}]
    manifest = yaml.safe_load(convert(work, sample("workspace", terraformVariables=listed)).out)
    assert list(manifest) == ["apiVersion", "kind", "metadata", "spec"]
    assert manifest["spec"]["policy"]["exclude"] == [listed[0]["name"]]


@pytest.mark.parametrize(
    ("documents", "words", "message"),
    [
        ([], [], "nothing to import"),
        ([config_map("a")], [], "It holds ConfigMap, and import reads Workspace.app.terraform.io"),
        ([["a"]], [], "must be a map, not a list"),
        (sample("workspace", organization=None), [], "spec.organization is missing"),
        (sample("workspace", terraformVariables={"a": "b"}), [], "spec.terraformVariables must be a list"),
        (sample("workspace", terraformVariables=[{"name": "a"}]), [], "exactly one of value and valueFrom"),
        (sample("workspace", terraformVariables=[{"name": "a", "value": "b"}] * 2), [], "listed twice"),
        (sample("tofu-controller", varsFrom=[{"kind": "Volume", "name": "a"}]), [], "makes no valid stack"),
        (sample("workspace") * 2, [], "would both be the stack default/network"),
        (sample("workspace") + sample("galleybytes"), ["--name", "one"], "--name names one stack"),
    ],
)
def test_a_faulty_resource_writes_nothing(work, documents, words, message):
    assert message in convert(work, documents, "-o", "new.yaml", *words, code=1).err
    assert not (work / "new.yaml").exists()


def test_a_new_name_does_not_move_the_state(work):
    ran = convert(work, sample("tofu-controller"), "--name", "renamed")
    assert yaml.safe_load(ran.out)["metadata"]["name"] == "renamed"
    assert spec_of(ran)["backendConfig"]["secret_suffix"] == "cluster"


@pytest.mark.skipif(not (SHARED / "upstream").is_dir(), reason="the other operators' CRDs are not beside this clone")
def test_through_a_cluster_with_the_real_definitions(work, tmp_path):
    """The API server admits each sample, its defaults change nothing, and it stores the stacks as they are written."""
    definitions = [
        each
        for path in (SHARED / "upstream").glob("*.yaml")
        for each in yaml.load_all(path.read_text(), yaml.CSafeLoader)
        if each
    ]
    definitions += yaml.safe_load_all(work.run("schema", "--crds").out)
    resources = [sample(name)[-1] for name in ("workspace", "tofu-controller", "galleybytes")]
    resources[0]["spec"]["terraformVariables"] += [
        {"name": f"text{number}", "value": text} for number, text in enumerate(AWKWARD) if text
    ]
    work.write("old.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": resources}, ensure_ascii=False))
    expected = work.run("import", "old.json").out

    with Cluster(tmp_path / "cluster") as cluster:

        def kubectl(*words, given=None):
            command = [require("kubectl"), "--kubeconfig", cluster.kubeconfig, *words]
            return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True, text=True).stdout

        cluster.apply(*definitions)
        cluster.apply(*resources)
        kinds = "workspaces.app.terraform.io,terraforms.infra.contrib.fluxcd.io,terraforms.tf.galleybytes.com"
        listed = kubectl("get", kinds, "-o", "yaml")
        imported = subprocess.run([*COMMAND, "import", "-"], input=listed, capture_output=True, check=True, text=True)
        assert imported.stdout == expected

        kubectl("apply", "--server-side", "-f", "-", given=imported.stdout)
        for each in yaml.safe_load_all(expected):
            stored = cluster.get(each["apiVersion"], "VarStack", each["metadata"]["name"])
            assert stored["spec"] == each["spec"]
