"""The Vault source: a KV secret in Vault or OpenBao."""

from __future__ import annotations

from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import Reading
from varsmith.core.sources.texts import read_token
from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.manifest.sources import VaultSource
from varsmith.providers.common.addresses import ApiError, base_url, host_of
from varsmith.providers.vault.client import VaultClient
from varsmith.providers.vault.settings import is_agent, settings_for, usual_token


def read(source: VaultSource, context: Context, namespace: str | None) -> Reading:
    environ = {} if context.confined else context.environ
    url, settings = settings_for(source.address and base_url(source.address, source.at("address")), environ)
    if not url:
        raise failure("address", "Vault has no address", source.at(), "Set the source's address, or VAULT_ADDR.")
    context.permit(host_of(url), source.at())
    token = read_token(source.token_from, context, namespace) if source.token_from else usual_token(settings, environ)
    if not token and not is_agent(settings):
        usual = "Set VAULT_ADDR to that address and VAULT_TOKEN, or set tokenFrom."
        hint = "Set tokenFrom." if context.confined else usual
        raise failure("token", f"there is no token for Vault at {url}", source.at(), hint)

    def connect() -> VaultClient:
        return context.opened(VaultClient(url, token, settings, context.retrier))

    vault = context.once(("vault", url, token), connect)
    mount, path = source.mount.strip("/"), source.path.strip("/")
    return context.once((vault, mount, path, source.version), lambda: _fetch(vault, mount, path, source))


def _fetch(vault: VaultClient, mount: str, path: str, source: VaultSource) -> Reading:
    label = f"Vault {mount}/{path}" + (f", version {source.version}" if source.version else "")
    try:
        values = vault.secret(mount, path, source.version, Location(label=label))
    except ApiError as cause:
        problem = cause.problems[0]
        raise failure("source", f"cannot read {label}: {problem.message}", source.at(), problem.hint) from None
    if values is None:
        hint = "Write the path without the mount and without data/." if path.startswith((f"{mount}/", "data/")) else ""
        raise failure("not-found", f"{label} does not exist, or was deleted", source.at(), hint)
    located = {key: item.relocated(Location(label=f"{label}, key {key}")) for key, item in values.items()}
    return Reading(label, located, text=True, sensitive=True)
