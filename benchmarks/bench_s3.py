"""An idle `apply` on the S3 store with a long history, beside one with a short history. The server is moto."""

import hashlib

from msgspec import json, structs

from benchmarks.bench_check import entries
from benchmarks.bench_resolve import write_module
from benchmarks.harness import VARSMITH, Figure, environment, measure, medians
from tests.servers.s3 import S3
from varsmith.core.versions.records import Version

HEAD, HISTORY = "stacks/default%2Fapp.json", "history/default%2Fapp.d/"


def prepare(folder, versions, server):
    bucket = server.bucket()
    env = environment(folder, VARSMITH_STORE=f"s3://{bucket}")
    env |= {name: text for name, text in server.environ.items() if text}
    values = entries(write_module(folder / "module", 50))
    spec = f"  module: {{path: module}}\n  targets: [{{file: {{path: out.tfvars}}}}]\n  vars:\n{values}"
    (folder / "varsmith.yaml").write_text(
        f"apiVersion: varsmith.dev/v1alpha1\nkind: VarStack\nmetadata: {{name: app}}\nspec:\n{spec}"
    )

    def apply():
        server.requests.clear()
        return measure([VARSMITH, "apply", "--auto-approve"], folder, env)

    apply()
    lengthen(server, bucket, versions)
    return apply


def lengthen(server, bucket, versions):
    """The objects that so many applies leave, put straight into moto: over HTTP that would take many minutes."""
    from moto.core import DEFAULT_ACCOUNT_ID
    from moto.s3.models import s3_backends

    backend, held = s3_backends[DEFAULT_ACCOUNT_ID]["aws"], server.objects(bucket)
    head = json.decode(held[HEAD])
    first = json.decode(held[f"{HISTORY}v1-{head['digests']['1']}.json"], type=Version)
    for number in range(2, versions + 1):
        digest = head["digests"][str(number)] = hashlib.sha256(b"%d" % number).hexdigest()
        content = json.encode(structs.replace(first, number=number, digest=digest))
        backend.put_object(bucket, f"{HISTORY}v{number}-{digest}.json", content)
    head["pages"] = [f"{page:016x}" for page in range(versions // 100)]
    for name in head["pages"]:
        backend.put_object(bucket, f"{HISTORY}events-{name}.json", json.encode({"events": head["events"] * 100}))
    head["events"] *= versions % 100
    backend.put_object(bucket, HEAD, json.encode(head))


def run(folder):
    with S3() as server:
        applies = [prepare(folder / str(count), count, server) for count in (10, 10_000)]
        requests = []
        for apply in applies:
            apply()
            requests.append(len(server.requests))
        few, many = requests
        yield Figure("requests of an idle `apply`, 10,000 versions", f"{many}; with 10, {few}", "equal", few == many)
        short, long = medians(5, *applies)
        yield Figure("its time", f"{long.seconds * 1000:.0f} ms, {long.seconds / short.seconds:.2f} times that with 10")
