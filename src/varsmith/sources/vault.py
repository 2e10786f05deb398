"""The Vault source: KV version 2, in Vault or OpenBao."""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from varsmith.clients.addresses import ApiError, base_url, host_of, segment
from varsmith.clients.http import Api, RateLimiter
from varsmith.files import read_document
from varsmith.manifest.sources import VaultSource
from varsmith.places import Location
from varsmith.problems import failure
from varsmith.sources.context import Context
from varsmith.sources.reading import Reading
from varsmith.sources.single import read_token
from varsmith.values.value import from_plain


class _Vault(Api):
    service = "Vault"
    hints: Mapping[int, str] = {403: "The token is wrong, or its policy denies this path."}

    def reason(self, body: Any, *, confidential: bool) -> str:
        return " ".join(" ".join(map(str, body.get("errors") or body.get("warnings") or [])).split())


def read(source: VaultSource, context: Context, namespace: str | None) -> Reading:
    environ = {} if context.confined else context.environ
    prefix = "BAO" if environ.get("BAO_ADDR") and not environ.get("VAULT_ADDR") else "VAULT"
    settings = {
        name.removeprefix(f"{prefix}_"): text for name, text in environ.items() if name.startswith(prefix) and text
    }
    if not (address := source.address or settings.get("ADDR")):
        raise failure("address", "Vault has no address", source.at(), "Set VAULT_ADDR, or the source's address.")
    url = base_url(address, source.at("address"))
    context.permit(host_of(url), source.at())
    if "ADDR" not in settings or base_url(settings["ADDR"]) != url:
        settings = {}  # they are for another server
    token = read_token(source.token_from, context, namespace) if source.token_from else _usual_token(settings, environ)
    if not token:
        hint = "Set VAULT_ADDR and VAULT_TOKEN, or the source's tokenFrom."
        raise failure("token", f"there is no token for Vault at {url}", source.at(), hint)
    key = ("Vault", url, token, source.mount, source.path, source.version)
    return context.once(key, lambda: _fetch(source, url, token, settings))


def _usual_token(settings: Mapping[str, str], environ: Mapping[str, str]) -> str:
    if not settings or "TOKEN" in settings:
        return settings.get("TOKEN", "").strip()
    saved = Path(environ.get("HOME") or Path.home()) / ".vault-token"
    return read_document(saved).text.strip() if saved.is_file() else ""


def _tls(settings: Mapping[str, str]) -> ssl.SSLContext | None:
    if not settings.keys() & {"CACERT", "CAPATH", "CLIENT_CERT", "SKIP_VERIFY"}:
        return None
    try:
        tls = ssl.create_default_context(cafile=settings.get("CACERT"), capath=settings.get("CAPATH"))
        if "CLIENT_CERT" in settings:
            tls.load_cert_chain(settings["CLIENT_CERT"], settings.get("CLIENT_KEY"))
    except OSError as cause:
        raise failure("source", f"cannot load VAULT_CACERT or VAULT_CLIENT_CERT: {cause.strerror}") from None
    if settings.get("SKIP_VERIFY", "").lower() in ("1", "t", "true"):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def _fetch(source: VaultSource, url: str, token: str, settings: Mapping[str, str]) -> Reading:
    label = f"Vault {source.mount.strip('/')}/{source.path.strip('/')}"
    path = "/".join(segment(part) for part in f"{source.mount}/data/{source.path}".split("/") if part)
    scope = {"X-Vault-Namespace": settings["NAMESPACE"]} if "NAMESPACE" in settings else {}
    vault = _Vault(url, {"X-Vault-Token": token, **scope}, RateLimiter(None), _tls(settings))
    try:
        response = vault.send("GET", f"/v1/{path}", params={"version": source.version} if source.version else None)
        try:
            body = dict(response.json(parse_float=Decimal))
        except (ValueError, TypeError):
            body = {"errors": ["the answer is not Vault's"]}
        # A wrong mount or namespace is a 404 too, but one that comes with an explanation.
        if response.status_code == 404 and not vault.reason(body, confidential=False):
            raise failure("not-found", f"{label} does not exist", source.at())
        values = (body.get("data") or {}).get("data") if response.is_success else None
        if not isinstance(values, dict):
            raise vault.refusal(response, body)
    except ApiError as cause:
        raise failure(
            "source", f"cannot read {label}: {cause.problems[0].message}", source.at(), cause.problems[0].hint
        ) from None
    finally:
        vault.close()
    located = {key: from_plain(item, Location(label=f"{label}, key {key}")) for key, item in values.items()}
    return Reading(label, located, text=True, sensitive=True)
