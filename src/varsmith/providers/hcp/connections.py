"""Clients for the services that a manifest names. A token goes only to the host that it was configured for."""

from __future__ import annotations

from varsmith.core.sources.context import Context
from varsmith.core.sources.texts import read_token
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.manifest.sources import ValueFrom
from varsmith.model.manifest.targets import CoderTarget
from varsmith.model.module.model import Backend
from varsmith.providers.coder import client as coder
from varsmith.providers.coder.client import CoderClient
from varsmith.providers.common.addresses import base_url, host_of
from varsmith.providers.hcp import tokens as hcp_tokens
from varsmith.providers.hcp.client import HcpClient


def hcp_url(context: Context, address: str | None, backend: Backend | None, at: Location) -> str:
    environ = {} if context.confined else context.environ
    if address:
        return base_url(address, at)
    sdk_url, cloud_host = hcp_tokens.sdk_url(environ), environ.get("TF_CLOUD_HOSTNAME")
    if backend is None:
        return sdk_url or base_url(cloud_host or hcp_tokens.DEFAULT_HOST, Location(label="$TF_CLOUD_HOSTNAME"))
    url = base_url(backend.text("hostname") or (backend.kind == "cloud" and cloud_host) or hcp_tokens.DEFAULT_HOST, at)
    # A block names only a host, so the SDK's address for that same host may tell its scheme.
    return sdk_url if sdk_url and host_of(sdk_url) == host_of(url) else url


def hcp_client(
    context: Context,
    namespace: str | None,
    address: str | None,
    token_from: ValueFrom | None,
    backend: Backend | None,
    at: Location,
) -> HcpClient:
    url = hcp_url(context, address, backend, at)
    host = host_of(url)
    context.permit(host, at)
    token = read_token(token_from, context, namespace) if token_from else None
    if not token and backend and host_of(hcp_url(context, None, backend, at)) == host:
        token = backend.text("token")
    if not token and not context.confined:
        token = context.once(("token", url), lambda: hcp_tokens.find_token(url, context.environ, context.cancelled))
    if not token:
        variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
        usual = f"Run `{context.engine.name} login {host}`, or set {variable} or tokenFrom."
        raise failure("token", f"there is no token for {host}", at, "Set tokenFrom." if context.confined else usual)
    return context.once(("hcp", url, token), lambda: context.opened(HcpClient(url, token.strip(), context.retrier)))


def _saved_coder_url(context: Context) -> str | None:
    saved = coder.login_file("url", context.environ)
    return base_url(saved, Location(label="the address that `coder login` saved")) if saved else None


def _usual_coder_url(context: Context) -> str | None:
    address = context.environ.get("CODER_URL")
    return base_url(address, Location(label="$CODER_URL")) if address else _saved_coder_url(context)


def coder_url(context: Context, spec: CoderTarget) -> str:
    if spec.address:
        return base_url(spec.address, spec.at("address"))
    if context.confined or not (url := _usual_coder_url(context)):
        hint = "Set address." if context.confined else "Set address or CODER_URL, or run `coder login`."
        raise failure("address", "Coder has no address", spec.at(), hint)
    return url


def coder_client(context: Context, namespace: str | None, spec: CoderTarget) -> tuple[CoderClient, str]:
    """The client, and the organization's id."""
    url, environ = coder_url(context, spec), context.environ
    context.permit(host_of(url), spec.at())
    token = read_token(spec.token_from, context, namespace) if spec.token_from else ""
    organization = spec.organization
    is_usual = not context.confined and _usual_coder_url(context) == url
    if is_usual:
        token = token or environ.get("CODER_SESSION_TOKEN", "").strip()
        organization = organization or environ.get("CODER_ORGANIZATION")
    if not context.confined and _saved_coder_url(context) == url:
        token = token or coder.login_file("session", environ)
        organization = organization or coder.login_file("organization", environ)
    if not token:
        usual = "Set CODER_URL to that address and CODER_SESSION_TOKEN, or set tokenFrom. The OS keyring is not read."
        raise failure(
            "token", f"there is no token for Coder at {url}", spec.at(), "Set tokenFrom." if context.confined else usual
        )

    def connect() -> CoderClient:
        headers = coder.extra_headers(url, environ, context.cancelled) if is_usual else {}
        return context.opened(CoderClient(url, token, headers, context.retrier))

    client = context.once(("coder", url, token), connect)
    return client, context.once((client, organization), lambda: client.organization_id(organization or "default"))
