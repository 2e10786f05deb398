"""The Vault source: KV version 2, in Vault or OpenBao."""

from __future__ import annotations

import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from varsmith.clients.addresses import ApiError, base_url, host_of, segment
from varsmith.clients.http import Api, RateLimiter
from varsmith.files import read_document
from varsmith.language.formats.json import read_json
from varsmith.language.places import Document, Location
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.manifest.sources import VaultSource
from varsmith.sources.context import Context
from varsmith.sources.reading import Reading
from varsmith.sources.single import read_token

_TLS_SETTINGS = {"CACERT", "CACERT_BYTES", "CAPATH", "CLIENT_CERT", "SKIP_VERIFY"}
_CATCH_UP_WAITS = (0.2, 0.8, 2.0)


class _Vault(Api):
    service = "Vault"
    hints: Mapping[int, str] = {
        403: "The token is wrong or has expired, or its policy denies this path.",
        404: "Check the source's mount, and VAULT_NAMESPACE.",
    }

    def __init__(self, url: str, token: str, settings: Mapping[str, str]) -> None:
        scope = {"X-Vault-Namespace": settings["NAMESPACE"]} if "NAMESPACE" in settings else {}
        headers = {"X-Vault-Token": token, "X-Vault-Request": "true", **scope}
        super().__init__(url, headers, RateLimiter(None), _tls(settings))
        self._extensions = {"sni_hostname": settings["TLS_SERVER_NAME"]} if "TLS_SERVER_NAME" in settings else {}

    def reason(self, body: Any, *, confidential: bool) -> str:
        return " ".join(" ".join(map(str, body.get("errors") or body.get("warnings") or [])).split())

    def secret(self, mount: str, path: str, version: int | None, at: Location) -> dict[str, Value] | None:
        """None only where Vault itself says that it is absent or deleted."""
        route, query = f"/v1/{_quoted(mount)}/data/{_quoted(path)}", {"version": version} if version else None
        for wait in (*_CATCH_UP_WAITS, 0):
            response = self.send("GET", route, params=query, extensions=self._extensions)
            if response.status_code != 412:  # a replica that has not yet seen the token
                break
            self.limiter.close_for(wait)
        try:
            body = response.json(parse_float=str, parse_int=str)
        except (ValueError, RecursionError):
            body = None
        # A wrong mount or namespace is a 404 too, but one that comes with an explanation.
        is_vaults = isinstance(body, dict) and body.keys() & {"errors", "data"}
        if response.status_code == 404 and is_vaults and not self.reason(body, confidential=False):
            self._require_version_2(mount)
            return None
        if not response.is_success:
            raise self.refusal(response, body)
        found = read_json(Document(response.text, inside=at)).find(["data", "data"]) if is_vaults else None
        if found is None or not isinstance(found.data, dict):
            raise self.stranger("GET", route)
        return found.data

    def _require_version_2(self, mount: str) -> None:
        """Any other engine has nothing under data/ either. Whoever may read in a mount may ask this."""
        response = self.send("GET", f"/v1/sys/internal/ui/mounts/{_quoted(mount)}", extensions=self._extensions)
        try:
            version = (response.json()["data"]["options"] or {}).get("version") if response.is_success else "2"
        except (ValueError, LookupError, TypeError):
            version = None
        if version != "2":
            hint = f"`vault kv enable-versioning {mount}` upgrades one of version 1."
            raise ApiError(404, f'the mount "{mount}" is not a KV engine of version 2', hint)


def read(source: VaultSource, context: Context, namespace: str | None) -> Reading:
    environ = {} if context.confined else context.environ
    url, settings = _server(source, environ)
    context.permit(host_of(url), source.at())
    token = read_token(source.token_from, context, namespace) if source.token_from else _usual_token(settings, environ)
    if not token:
        usual = "Set VAULT_ADDR to that address and VAULT_TOKEN, or set tokenFrom."
        hint = "Set tokenFrom." if context.confined else usual
        raise failure("token", f"there is no token for Vault at {url}", source.at(), hint)

    vault = context.once(("vault", url, token), lambda: context.opened(_Vault(url, token, settings)))
    key = (vault, _quoted(source.mount), _quoted(source.path), source.version)
    return context.once(key, lambda: _fetch(vault, source))


def _server(source: VaultSource, environ: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The URL, and the environment's settings if they are meant for it, named without their prefix."""
    vault, bao = (
        {name.removeprefix(prefix): text for name, text in environ.items() if name.startswith(prefix) and text}
        for prefix in ("VAULT_", "BAO_")
    )
    # OpenBao's own client falls back on VAULT_ settings, which is safe unless they name a server of their own.
    choices = [vault, bao] if "ADDR" in vault else [vault | bao]
    servers = {
        base_url(each["ADDR"], Location(label="$VAULT_ADDR or $BAO_ADDR")): each
        for each in reversed(choices)
        if "ADDR" in each
    }
    if not (source.address or servers):
        raise failure("address", "Vault has no address", source.at(), "Set the source's address, or VAULT_ADDR.")
    url = base_url(source.address, source.at("address")) if source.address else list(servers)[-1]
    anonymous = {name: text for name, text in choices[0].items() if name not in ("TOKEN", "CLIENT_CERT")}
    return url, servers.get(url, {}) if servers else anonymous


def _usual_token(settings: Mapping[str, str], environ: Mapping[str, str]) -> str:
    if "ADDR" not in settings or "TOKEN" in settings:
        return settings.get("TOKEN", "").strip()
    saved = Path(environ.get("HOME") or Path.home()) / ".vault-token"
    return read_document(saved).text.strip() if saved.is_file() else ""


def _tls(settings: Mapping[str, str]) -> ssl.SSLContext | None:
    if not settings.keys() & _TLS_SETTINGS:
        return None
    setting = next((name for name in ("CACERT", "CACERT_BYTES", "CAPATH") if name in settings), "")
    try:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if setting else ssl.create_default_context()
        if setting == "CACERT":
            tls.load_verify_locations(settings[setting])
        elif setting == "CACERT_BYTES":
            tls.load_verify_locations(cadata=settings[setting])
        elif setting:  # Vault takes every file there, where OpenSSL would want them named by hash
            for path in filter(Path.is_file, Path(settings[setting]).rglob("*")):
                tls.load_verify_locations(path)
        if (setting := "CLIENT_CERT") in settings:
            tls.load_cert_chain(settings[setting], settings.get("CLIENT_KEY"))
    except (OSError, TypeError) as cause:
        reason = "it is not in PEM form" if isinstance(cause, ssl.SSLError | TypeError) else cause.strerror
        raise failure("source", f"cannot load VAULT_{setting}: {reason}") from None
    if settings.get("SKIP_VERIFY", "").lower() in ("1", "t", "true"):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def _quoted(path: str) -> str:
    return "/".join(segment(part) for part in path.split("/") if part)


def _fetch(vault: _Vault, source: VaultSource) -> Reading:
    mount, path = source.mount.strip("/"), source.path.strip("/")
    label = f"Vault {mount}/{path}" + (f", version {source.version}" if source.version else "")
    try:
        values = vault.secret(mount, path, source.version, Location(label=label))
    except ApiError as cause:
        problem = cause.problems[0]
        hint = problem.hint.replace("SSL_CERT_FILE", "VAULT_CACERT")
        raise failure("source", f"cannot read {label}: {problem.message}", source.at(), hint) from None
    if values is None:
        hint = "Write the path without the mount and without data/." * path.startswith((f"{mount}/", "data/"))
        raise failure("not-found", f"{label} does not exist, or was deleted", source.at(), hint)
    located = {key: item.relocated(Location(label=f"{label}, key {key}")) for key, item in values.items()}
    return Reading(label, located, text=True, sensitive=True)
