"""Pointing the command at a local HCP Terraform or Coder, and at nothing else."""

import os
import shutil
import socket
from contextlib import ExitStack, contextmanager
from threading import Event

from tests.servers.coder import CoderServer
from tests.servers.hcp import HcpServer
from tests.servers.hcp_spec import SPEC, violations
from varsmith.core.ports.clock import Clock
from varsmith.core.ports.progress import Progress
from varsmith.core.ports.workers import Workers
from varsmith.core.targets.delivery import Intent
from varsmith.fronts.wiring.delivery import build_delivery
from varsmith.fronts.wiring.machine import open_machine, read_manifests
from varsmith.fronts.wiring.reading import build_reading
from varsmith.model.files.disk import DiskFiles
from varsmith.model.module.engine import find_engine, find_program
from varsmith.providers.common.retry import PAUSES, Trouble
from varsmith.providers.hcp.tokens import TokenFinder


def _stay_local(work):
    """No proxy, no name that is not loopback's, and no pause between attempts."""
    resolve = socket.getaddrinfo

    def loopback_only(host, *words, **options):
        assert host == "127.0.0.1", f"a test tried to reach {host}"
        return resolve(host, *words, **options)

    work.setenv(**{name: None for name in os.environ if name.lower().endswith("_proxy")})
    work.monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    work.monkeypatch.setattr("varsmith.providers.hcp.client._LIMITERS", {})
    for trouble in (Trouble.FAILED_READ, Trouble.UNCERTAIN_WRITE):
        work.monkeypatch.setitem(PAUSES, trouble, (0,) * len(PAUSES[trouble]))


@contextmanager
def serving_hcp(work, *, conform=True, server=HcpServer, **options):
    """With a workspace `prod`. Afterwards, every exchange is held against the OpenAPI description, if it is here."""
    _stay_local(work)
    with server(**options) as hcp:
        hcp.add_workspace("prod")
        work.setenv(TFE_ADDRESS=hcp.url, TFE_TOKEN=hcp.token)
        yield hcp
    if conform and SPEC.exists():
        assert violations(hcp.requests) == []


@contextmanager
def serving_coder(work, **options):
    _stay_local(work)
    with CoderServer(**options) as coder:
        work.setenv(CODER_URL=coder.url, CODER_SESSION_TOKEN=coder.token)
        yield coder


def find_token(url, environ):
    return TokenFinder(DiskFiles(), environ, lambda name: find_program(name, environ), Event()).find(url)


def workspace(name="prod", **fields):
    return {"workspace": {"organization": "acme", "name": name} | fields}


def variable_set(name="shared", **fields):
    return {"variableSet": {"organization": "acme", "name": name} | fields}


def hidden(name, value):
    return {"name": name, "value": value, "sensitive": True}


def lose_store(work):
    shutil.rmtree(work / ".varsmith", ignore_errors=True)


def planned(work, *words, code=0):
    """The action for each name, in all the targets."""
    stacks = work.run("plan", "--format", "json", *words, code=code).json["stacks"]
    return {each["name"]: each["action"] for one in stacks for target in one["targets"] for each in target["changes"]}


def applied(work, server, *words, code=0):
    """The methods of the writes that an apply sends."""
    before = len(server.writes)
    work.apply(*words, code=code)
    return [each.method for each in server.writes[before:]]


def killed(work, server, method, path):
    """An apply that is killed when the server has acted on that request, before it hears so."""

    def kill(request):
        process.kill()
        process.wait()
        return "lost"

    server.fault(method, path, kill)
    with work.start("apply", "--auto-approve") as process:
        output = process.communicate(timeout=120)
    assert process.returncode < 0, output


def reconciled(work):
    """One pass as the operator makes it, which neither waits nor starts again what has failed. The stack's outcome."""
    environ, workers = dict(os.environ), Workers(Clock(), Progress())
    with ExitStack() as cleanup:
        machine = open_machine(environ, find_engine(None, environ), workers, cleanup)
        project = read_manifests(machine.files, [work / "varsmith.yaml"])
        deliverers = build_delivery(build_reading(machine.setup(project, None)), "operator")
        plan = deliverers.planner.plan(list(project.stacks.values()), Intent(retry=False, waits=False))
        (result,) = deliverers.applier.apply_all(plan.stacks)
    return result.outcome
