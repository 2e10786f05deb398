"""`import`, `plan` and `apply` on 1,000 workspaces of 20 variables, against the tests' local HCP Terraform."""

import yaml

from benchmarks.harness import VARSMITH, Figure, environment, measure
from tests.servers.hcp import HcpServer
from tests.services import hidden, workspace
from tests.support import layer, stack, variables

WORKSPACES, SHARED, OWN = 1000, 15, 3  # with `release` and `password`, 20 variables
LIMIT, LATENCY = 30, 0.1


def write_project(folder, names, release):
    shared = {f"shared_{number}": [number] for number in range(SHARED)}
    own = [f"own_{number}" for number in range(OWN)]
    (folder / "module").mkdir(exist_ok=True)
    declared = dict.fromkeys([*shared, *own, "release"], "") | {"password": "sensitive = true"}
    (folder / "module/main.tf").write_text(variables(**declared))
    documents = [layer("all", selector={}, vars=shared | {"release": release})]
    for name in names:
        values = [hidden("password", f"{name}-password"), *({"name": each, "value": name} for each in own)]
        documents.append(stack(name, module="module", vars=values, targets=[workspace(name)]))
    (folder / "varsmith.yaml").write_text(yaml.safe_dump_all(documents))


def imported(hcp, folder, command):
    """From workspaces that are filled for this, and left empty again."""
    values = {f"shared_{number}": str(number) for number in range(SHARED)}
    for number, each in enumerate(hcp.workspaces.values()):
        each.tag_bindings = {"env": ("dev", "prod")[number % 2], "team": f"team-{number % 50}"}
        for key, value in (values | each.tag_bindings | {f"own_{n}": each.name for n in range(OWN)}).items():
            hcp.set_variable(each, key, value)
    cost = command("import", "--organization", "acme", "-o", "varsmith.yaml")
    requests = len(hcp.requests) / WORKSPACES
    assert (folder / "varsmith.yaml").read_text().count("shared_0") == 1
    (folder / "varsmith.yaml").unlink()
    for each in hcp.workspaces.values():
        for key in hcp.values(each):
            hcp.delete_variable(each, key)
    measured = f"{requests:.2f} requests a workspace, {cost.megabytes:.0f} MB"
    is_met = requests <= 1.2 and cost.megabytes < 200
    return Figure("`import --organization`, 1,000 workspaces", measured, "at most 1.2, under 200 MB", is_met)


def run(folder):
    with HcpServer() as hcp:
        names = [hcp.add_workspace(f"w{number:04}").name for number in range(WORKSPACES)]
        hcp.set_variable(hcp.add_varset("credentials", is_global=True), "CLOUD_KEY", "key", category="env")
        env = environment(folder, TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)

        def command(*words):
            hcp.requests.clear()
            return measure([VARSMITH, *words], folder, env)

        yield imported(hcp, folder, command)

        write_project(folder, names, "one")
        costs = [command("apply", "--auto-approve"), command("plan", "--detailed-exitcode")]
        each, writes = len(hcp.requests) / WORKSPACES, len(hcp.writes)
        measured = f"{each:.2f} requests a workspace, {writes} writes"
        yield Figure("idle `plan`, 1,000 workspaces", measured, "at most 1.2, and none", each <= 1.2 and not writes)

        write_project(folder, names, "two")
        hcp.latency, hcp.rate_limit, hcp.reply_headers["X-RateLimit-Limit"] = LATENCY, LIMIT, LIMIT
        costs.append(sync := command("apply", "--auto-approve"))
        assert all(hcp.values(name)["release"] == "two" for name in names)
        served = sum(request.status != 429 for request in hcp.requests)
        rate, refused = served / sync.seconds, len(hcp.requests) - served
        measured = f"{rate:.1f} requests/s ({served:,} in {sync.seconds:.0f} s, and {refused} refused)"
        yield Figure("one value to all, at 100 ms and 30 requests/s", measured, "at least 27", rate >= 27)
        peak = max(cost.megabytes for cost in costs)
        yield Figure("peak memory, the first `apply` included", f"{peak:.0f} MB", "under 200 MB", peak < 200)
