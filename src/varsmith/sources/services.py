"""Clients for the services that a manifest names. A token goes only to the host that it was configured for."""

from __future__ import annotations

from varsmith.clients import coder, hcp_tokens
from varsmith.clients.addresses import base_url, host_of
from varsmith.clients.coder import CoderClient
from varsmith.clients.hcp import HcpClient
from varsmith.manifest.sources import ValueFrom
from varsmith.manifest.targets import CoderTarget
from varsmith.module.model import Backend
from varsmith.places import Location
from varsmith.problems import failure
from varsmith.sources.context import Context
from varsmith.sources.single import read_token


def hcp_url(context: Context, address: str | None, backend: Backend | None, at: Location) -> str:
    environ = {} if context.confined else context.environ
    if address:
        return base_url(address, at)
    sdk_address, cloud_host = environ.get("TFE_ADDRESS"), environ.get("TF_CLOUD_HOSTNAME")
    if backend is None:
        return base_url(sdk_address or cloud_host or hcp_tokens.DEFAULT_HOST)
    url = base_url(backend.text("hostname") or (backend.kind == "cloud" and cloud_host) or hcp_tokens.DEFAULT_HOST, at)
    # A block names only a host, so the SDK's address for that same host may tell its scheme.
    return base_url(sdk_address) if sdk_address and host_of(base_url(sdk_address)) == host_of(url) else url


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
        token = context.once(("token", url), lambda: hcp_tokens.find_token(url, context.environ))
    if not token:
        variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
        usual = f"Run `{context.engine.name} login {host}`, or set {variable} or tokenFrom."
        raise failure("token", f"there is no token for {host}", at, "Set tokenFrom." if context.confined else usual)

    def connect() -> HcpClient:
        client = HcpClient(url, token.strip())
        context.cleanup.callback(client.close)
        return client

    return context.once(("hcp", url, token), connect)


def coder_url(context: Context, spec: CoderTarget) -> str:
    environ = context.environ
    usual = "" if context.confined else environ.get("CODER_URL") or coder.login_file("url", environ)
    if not (address := spec.address or usual):
        raise failure("address", "Coder has no address", spec.at(), "Set address or CODER_URL, or run `coder login`.")
    return base_url(address, spec.at("address"))


def coder_client(context: Context, namespace: str | None, spec: CoderTarget) -> tuple[CoderClient, str]:
    """The client, and the organization's id."""
    url, environ = coder_url(context, spec), context.environ
    context.permit(host_of(url), spec.at())
    token = read_token(spec.token_from, context, namespace) if spec.token_from else ""
    headers, organization = {}, spec.organization
    if not context.confined:
        saved_url = coder.login_file("url", environ)
        if (configured := environ.get("CODER_URL") or saved_url) and base_url(configured) == url:
            token, headers = token or environ.get("CODER_SESSION_TOKEN", "").strip(), coder.extra_headers(environ)
            organization = organization or environ.get("CODER_ORGANIZATION")
        if saved_url and base_url(saved_url) == url:
            token = token or coder.login_file("session", environ)
            organization = organization or coder.login_file("organization", environ)
    if not token:
        usual = "Set CODER_URL to that address and CODER_SESSION_TOKEN, or set tokenFrom. The OS keyring is not read."
        raise failure(
            "token", f"there is no token for Coder at {url}", spec.at(), "Set tokenFrom." if context.confined else usual
        )

    def connect() -> tuple[CoderClient, str]:
        client = CoderClient(url, token, headers)
        context.cleanup.callback(client.close)
        return client, client.organization_id(organization or "default")

    return context.once(("coder", url, token, organization), connect)
