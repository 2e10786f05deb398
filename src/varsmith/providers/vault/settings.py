"""What the VAULT_ and BAO_ variables say about reaching a server, as Vault's own client reads them."""

from __future__ import annotations

import ssl
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.files.port import FileKind, Files
from varsmith.providers.common.addresses import base_url
from varsmith.providers.common.connection import Route
from varsmith.providers.common.logins import entries_if_any, home_folder, saved_text
from varsmith.providers.common.tls import system_trust

Settings = Mapping[str, str]  # named without their prefix
_TLS_SETTINGS = {"CACERT", "CACERT_BYTES", "CAPATH", "CLIENT_CERT", "SKIP_VERIFY"}
_CREDENTIALS = ("TOKEN", "CLIENT_CERT", "HEADERS")


def settings_for(url: str | None, environ: Mapping[str, str]) -> tuple[str | None, Settings]:
    """The URL, which defaults to the environment's, and the settings that are meant for it."""
    vault, bao = _with_prefix("VAULT_", environ), _with_prefix("BAO_", environ)
    # OpenBao's own client falls back on VAULT_ settings, which is safe unless they name a server of their own.
    choices = [vault, bao] if _address(vault) else [vault | bao]
    servers = [(address, each) for each in choices if (address := _address(each))]
    if not servers:
        return url, {name: text for name, text in choices[0].items() if name not in _CREDENTIALS}
    return next((server for server in servers if url in (None, server[0])), (url, {}))


def _with_prefix(prefix: str, environ: Mapping[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): text for name, text in environ.items() if name.startswith(prefix) and text}


def _address(settings: Settings) -> str | None:
    for name in ("ADDR", "AGENT_ADDR"):
        if name in settings:
            return base_url(settings[name], Location(label=f"$VAULT_{name} or $BAO_{name}"))
    return None


def is_agent(settings: Settings) -> bool:
    return "AGENT_ADDR" in settings and "ADDR" not in settings


def usual_token(settings: Settings, files: Files, environ: Mapping[str, str]) -> str:
    if "TOKEN" in settings or _address(settings) is None:
        return settings.get("TOKEN", "").strip()
    return saved_text(files, home_folder(environ) / ".vault-token")


def extra_headers(settings: Settings) -> dict[str, str]:
    """For a proxy in front of Vault. They are often secrets, so no message quotes them."""
    try:
        headers = msgspec.json.decode(settings.get("HEADERS", "{}"), type=dict[str, str])
    except (msgspec.DecodeError, UnicodeError):
        raise failure("source", "VAULT_HEADERS must be a JSON object of strings") from None
    if any(name.lower().startswith("x-vault-") for name in headers):
        raise failure("source", "VAULT_HEADERS cannot set a header that starts with X-Vault-")
    return headers


def route(settings: Settings, files: Files) -> Route:
    return Route(
        tls=_tls(settings, files) if settings.keys() & _TLS_SETTINGS else None,
        proxy=settings.get("PROXY_ADDR") or settings.get("HTTP_PROXY"),
        server_name=settings.get("TLS_SERVER_NAME"),
        trust_hint="For a private CA, set VAULT_CACERT.",
    )


def _tls(settings: Settings, files: Files) -> ssl.SSLContext:
    setting = next((name for name in ("CACERT", "CACERT_BYTES", "CAPATH") if name in settings), "")
    try:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if setting else system_trust()
        if setting == "CACERT":
            tls.load_verify_locations(_granted(files, settings[setting]))
        elif setting == "CACERT_BYTES":
            tls.load_verify_locations(cadata=settings[setting])
        elif setting:  # Vault takes every file there, where OpenSSL would want them named by hash
            for path in _files_below(files, Path(settings[setting]).absolute()):
                tls.load_verify_locations(path)
        setting = "CLIENT_CERT"
        if setting in settings:
            key = _granted(files, settings["CLIENT_KEY"]) if "CLIENT_KEY" in settings else None
            # With no password given, OpenSSL would ask at the terminal for that of an encrypted key.
            tls.load_cert_chain(_granted(files, settings[setting]), key, password="")
    except (OSError, TypeError) as cause:
        reason = "it is not in PEM form" if isinstance(cause, ssl.SSLError | TypeError) else cause.strerror
        raise failure("source", f"cannot load VAULT_{setting}: {reason}") from None
    if settings.get("SKIP_VERIFY", "").lower() in ("1", "t", "true"):
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    return tls


def _granted(files: Files, name: str) -> Path:
    """OpenSSL opens the path itself, so `files` is asked first. Raises OSError if it is absent or refused."""
    path = Path(name).absolute()
    files.status(path)
    return path


def _files_below(files: Files, folder: Path) -> Iterator[Path]:
    for entry in entries_if_any(files, folder):
        if entry.kind is FileKind.FILE:
            yield folder / entry.name
        elif entry.kind is FileKind.FOLDER and not entry.is_link:
            yield from _files_below(files, folder / entry.name)
