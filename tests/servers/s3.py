"""moto's S3 over HTTP on loopback, behind a front that records requests and can misbehave."""

import os
import secrets
from contextlib import closing
from threading import Lock, Thread

from botocore.session import Session
from moto.server import create_backend_app
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from tests.servers.aws import DUMMY_ENVIRON


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


def refusal(status, code):
    return Response(f"<Error><Code>{code}</Code><Message>no</Message></Error>", status, content_type="text/xml")


class S3:
    """`meddle(request, forward)`, if set, answers in moto's place. `forward()` gives moto's own answer."""

    def __init__(self):
        self.requests, self.meddle = [], None
        self._moto, self._turn = create_backend_app("s3"), Lock()
        self._server = make_server("127.0.0.1", 0, self._serve, threaded=True, request_handler=_Quiet)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        # Whatever else of AWS's the machine has set is to be unset.
        self.environ = {name: None for name in os.environ if name.startswith("AWS_")}
        self.environ |= DUMMY_ENVIRON | {"AWS_ENDPOINT_URL": self.url}

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        nothing = (None, None, os.devnull, None)
        session = Session({"profile": (None, None, None, None), "config_file": nothing, "credentials_file": nothing})
        session.set_credentials("DUMMY", "dummy")
        self.client = session.create_client("s3", region_name="us-east-1", endpoint_url=self.url)
        return self

    def __exit__(self, *_):
        self.client.close()
        self._server.shutdown()

    def bucket(self):
        name = f"bucket-{secrets.token_hex(4)}"
        self.client.create_bucket(Bucket=name)
        return name

    def objects(self, bucket):
        found = {}
        for each in self.client.list_objects_v2(Bucket=bucket).get("Contents", ()):
            with closing(self.client.get_object(Bucket=bucket, Key=each["Key"])["Body"]) as body:
                found[each["Key"]] = body.read()
        return found

    def _serve(self, environ, start_response):
        request = Request(environ, shallow=True)
        self.requests.append((request.method, request.path))

        def forward():
            with self._turn:  # moto tests a condition and writes in two steps, where S3 takes one
                return Response.from_app(self._moto, environ, buffered=True)

        return (self.meddle(request, forward) if self.meddle else forward())(environ, start_response)
