"""What the local API servers share: transport, routing, a request log and fault injection."""

import ipaddress
import json
import re
import socket
import ssl
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message  # looked up without regard to case
    body: bytes = field(repr=False)
    json: object  # None when the body is empty or not JSON
    time: float
    status: int | None = None  # for a lost reply, the status that the client never saw
    reply: object = field(default=None, repr=False)
    fault: object = None


class Refusal(Exception):
    """Raised by a handler to answer with an error; `extra` goes to the server's `error_body`."""

    def __init__(self, status, message=None, headers=None, **extra):
        super().__init__(message or HTTPStatus(status).phrase)
        self.status, self.headers, self.extra = status, headers or {}, extra


class Raw:
    """A whole reply, from its status line on, as chunks that may never end."""

    def __init__(self, chunks, pause=0.0):
        self.chunks, self.pause = chunks, pause

    @classmethod
    def of(cls, body, status=200, **headers):
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        return cls([f"HTTP/1.1 {status} -\r\nContent-Length: {len(payload)}\r\n{lines}\r\n".encode() + payload])


def route(method, pattern):
    """Mark a method as the handler of a path; each `{}` matches one segment and becomes an argument."""

    def mark(handler):
        handler.routes = [*getattr(handler, "routes", []), (method, re.compile(pattern.replace("{}", "([^/]+)")))]
        return handler

    return mark


def now():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Server:
    """Subclasses add `@route` handlers, which return (status, body) or (status, body, headers)."""

    content_type = "application/json"

    def __init__(self, *, latency=0.0, tls=False, sparse_certificates=False):
        self.sparse_certificates = sparse_certificates
        self.latency, self.tls = latency, tls
        self.requests = []
        self.chaos = None
        self.ca_file = None
        self.reply_headers = {}
        self.lock = threading.RLock()
        self._closed = threading.Event()
        self._faults, self._crashes, self._windows, self._routes = [], [], {}, {}
        for name in dir(type(self)):
            for method, pattern in getattr(getattr(type(self), name), "routes", []):
                self._routes.setdefault(method, []).append((pattern, getattr(self, name)))

    def __enter__(self):
        self._listener = _Listener(self)
        if self.tls:
            self._folder = tempfile.TemporaryDirectory()
            self.ca_file, certificate, key = make_certificates(Path(self._folder.name), self.sparse_certificates)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            # Each connection's own thread shakes hands, so that a stalled client holds up no other.
            self._listener.socket = context.wrap_socket(
                self._listener.socket, server_side=True, do_handshake_on_connect=False
            )
        self.host = f"127.0.0.1:{self._listener.server_address[1]}"
        self.url = f"{'https' if self.tls else 'http'}://{self.host}"
        threading.Thread(target=self._listener.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._listener.close()
        if self.tls:
            self._folder.cleanup()
        if self._crashes:  # a client may well retry its way past a broken handler or hook
            raise self._crashes[0]

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def fault(self, method, path_regex, kind, times=1):
        """Disturb the next `times` requests (None: all) of `method` ("*": any) whose path contains the pattern.

        A status is given without acting; "lost" acts and then hangs up; "silent" acts and never answers; a `Raw`
        replaces the reply. A callable gets the request after it has acted and before the reply, and may itself
        return one of those last three.
        """
        with self.lock:
            self._faults.append([method, re.compile(path_regex), kind, float("inf") if times is None else times])

    def clear_faults(self):
        with self.lock:
            self._faults.clear()

    def admit(self, request):
        """Raise a Refusal for what the service checks ahead of routing."""

    def error_body(self, refusal):
        return {"message": str(refusal)}

    def throttled_headers(self, seconds):
        """The headers of a 429 that asks the client to wait this long."""
        return {}

    def throttle(self, key, limit, window):
        """Count a request against a fixed window, and refuse it when that is full."""
        moment = time.monotonic()
        end, count = self._windows.get(key, (moment, 0))
        if moment >= end:
            end, count = moment + window, 0
        if count >= limit:
            raise Refusal(429, headers={"X-RateLimit-Limit": limit, **self.throttled_headers(end - moment)})
        self._windows[key] = end, count + 1

    def _pick_fault(self, request):
        for fault in self._faults:
            method, pattern, kind, left = fault
            if left > 0 and method in ("*", request.method) and pattern.search(request.path):
                fault[3] -= 1
                return kind
        return self.chaos(request) if self.chaos else None

    def _act(self, request):
        if isinstance(request.fault, int):
            raise Refusal(request.fault, headers=self.throttled_headers(0.01) if request.fault == 429 else None)
        self.admit(request)
        for pattern, handler in self._routes.get(request.method, []):
            if match := pattern.fullmatch(request.path):
                return handler(request, *map(unquote, match.groups()))
        raise Refusal(404)

    def _serve(self, request):
        """The reply, or None to hang up."""
        with self.lock:
            self.requests.append(request)
            request.fault = self._pick_fault(request)
            try:
                status, body, *extra = self._act(request)
            except Refusal as refusal:
                status, body, extra = refusal.status, self.error_body(refusal), [refusal.headers]
            request.status, request.reply = status, body
            payload = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        outcome = request.fault(request) if callable(request.fault) else request.fault
        if self.latency:
            time.sleep(self.latency)
        if outcome == "lost":
            return None
        if outcome == "silent":
            self._closed.wait()
            return None
        if isinstance(outcome, Raw):
            return outcome
        headers = {} if status == 204 else {"Content-Type": self.content_type, "Content-Length": len(payload)}
        headers |= self.reply_headers | dict(*extra)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return Raw([f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{lines}\r\n".encode() + payload])


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, owner):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.owner, self.connections = owner, set()

    def server_bind(self):
        self.socket.bind(self.server_address)  # the inherited method also looks the host's name up
        self.server_address = self.socket.getsockname()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # clients are killed, and reject certificates, on purpose
            self.owner._crashes.append(sys.exception())

    def close(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline().strip() or b"0", 16):
            body += self.read(size + 2)[:-2]
        self.read(2)
        return body

    def read(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionError("the client left in the middle of a request")
        return data

    def serve(self):
        body, document = self.read_body(), None
        with suppress(ValueError):
            document = json.loads(body)
        path, _, query = self.path.partition("?")
        query = dict(parse_qsl(query, keep_blank_values=True))
        reply = self.server.owner._serve(
            Request(self.command, path, query, self.headers, body, document, time.monotonic())
        )
        if reply is None:
            self.close_connection = True
            return
        for chunk in reply.chunks:
            self.wfile.write(chunk)
            if reply.pause:
                time.sleep(reply.pause)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def log_message(self, *_):
        pass


def write_key(path):
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    path.write_bytes(key.private_bytes(*form))
    return key


def make_certificates(folder, sparse=False):
    """Write a CA and a certificate for loopback; return the paths of the CA, the certificate and its key.

    Sparse ones lack the key identifiers and the CA's key usage, as those of older EKS and MicroK8s clusters do.
    """
    ca_key, key = write_key(folder / "ca.key"), write_key(folder / "tls.key")
    start = datetime.now(UTC) - timedelta(hours=1)

    def issue(path, subject, subject_key, *extensions):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("test-ca", subject))
        builder = x509.CertificateBuilder(
            issuer, subject, subject_key.public_key(), x509.random_serial_number(), start, start + timedelta(days=30)
        )
        # Python 3.13 verifies strictly, and wants the key identifiers and the CA's key usage.
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(subject_key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(ca_key.public_key()),
            *extensions,
        ):
            if sparse and not isinstance(extension, x509.BasicConstraints | x509.SubjectAlternativeName):
                continue
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        path.write_bytes(builder.sign(ca_key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))

    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("localhost"), x509.DNSName("tfe.test")]
    issue(folder / "ca.crt", "test-ca", ca_key, x509.BasicConstraints(True, None), signs_certificates)
    issue(folder / "tls.crt", "localhost", key, x509.SubjectAlternativeName(names))
    return folder / "ca.crt", folder / "tls.crt", folder / "tls.key"
