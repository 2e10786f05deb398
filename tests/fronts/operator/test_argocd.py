"""The health check for Argo CD, in the version of Lua that Argo CD embeds."""

import pytest
import yaml
from lupa.lua51 import LuaRuntime

from tests.servers.operator import CHART
from varsmith.fronts.operator.status import next_status
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict


@pytest.mark.parametrize(
    ("verdict", "generation", "health"),
    [
        (None, 1, "Progressing"),
        (Verdict(ReadyReason.RECONCILED, ""), 1, "Healthy"),
        (Verdict(ReadyReason.RECONCILED, ""), 2, "Progressing"),
        (Verdict(ReadyReason.UNAVAILABLE, "", failed=True), 1, "Progressing"),
        (Verdict(ReadyReason.AWAITING_APPROVAL, ""), 1, "Suspended"),
        (Verdict(ReadyReason.JOB_FAILED, "", failed=True), 1, "Degraded"),
    ],
)
def test_argo_cds_check_reads_the_operators_status(verdict, generation, health):
    status = next_status({"metadata": {"generation": 1}}, verdict, "2026-01-01T00:00:00Z") if verdict else {}
    for script in yaml.safe_load((CHART / "argocd-health.yaml").read_text())["data"].values():
        lua = LuaRuntime()
        lua.globals().obj = lua.table_from({"metadata": {"generation": generation}, "status": status}, recursive=True)
        assert lua.execute(script)["status"] == health
