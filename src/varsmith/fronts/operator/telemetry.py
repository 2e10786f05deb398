"""JSON logs, Prometheus metrics and probes."""

from __future__ import annotations

import json
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest

from varsmith.core.ports.progress import Progress
from varsmith.fronts.operator.resources import StackKey
from varsmith.fronts.operator.verdicts import ReadyReason, Verdict
from varsmith.language.problems import failure

RECONCILES = Counter("varsmith_reconciles", "Reconciliations, by the Ready condition's reason.", ["reason"])
SECONDS = Histogram("varsmith_reconcile_seconds", "How long reconciliations take.")
READY = Gauge("varsmith_stack_ready", "1 for a stack that is Ready.", ["namespace", "stack"])
QUEUED = Gauge("varsmith_queue_depth", "Stacks that are due and waiting for a worker.")
LEADER = Gauge("varsmith_leader", "1 on the replica that reconciles.")


def record(key: StackKey, verdict: Verdict | None, seconds: float) -> None:
    SECONDS.observe(seconds)
    RECONCILES.labels(verdict.reason if verdict else "Deleted").inc()
    if verdict:
        READY.labels(*key).set(verdict.reason is ReadyReason.RECONCILED)
    else:
        with suppress(KeyError):
            READY.remove(*key)


class LoggedProgress(Progress):
    """A long wait for the cluster is told as one more JSON line."""

    def announce(self, text: str) -> None:
        logging.getLogger("varsmith.operator").info("%s", text)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """An exception's text and traceback are left out: either could hold an object's data."""
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        line = {
            "time": moment,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= {field: getattr(record, field) for field in ("stack", "reason") if hasattr(record, field)}
        if record.exc_info and record.exc_info[0]:
            line["exception"] = record.exc_info[0].__name__
        return json.dumps(line)


def configure_logs(*, verbose: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    ours = logging.getLogger("varsmith")
    ours.handlers.clear()
    ours.setLevel(logging.DEBUG if verbose else logging.INFO)


def serve(address: str, alive: Callable[[], bool], ready: Callable[[], bool]) -> None:
    probes = {"/healthz": alive, "/readyz": ready}

    def answer(path: str) -> tuple[int, bytes]:
        if path == "/metrics":
            return 200, generate_latest()
        if path not in probes:
            return 404, b""
        return (200 if probes[path]() else 503), b""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            status, body = answer(self.path)
            self.send_response(status)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    host, _, port = address.rpartition(":")

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: object, client_address: object) -> None:
            """A probe that hangs up is not worth a traceback among the JSON lines."""

    try:
        server = Server((host.strip("[]"), int(port)), Handler)
    except (OSError, ValueError, OverflowError) as cause:
        raise failure("usage", f"cannot listen on {address}: {cause}") from None
    Thread(target=server.serve_forever, daemon=True).start()
