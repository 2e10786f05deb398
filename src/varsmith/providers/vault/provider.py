"""The Vault source: a KV secret in Vault or OpenBao."""

from __future__ import annotations

from varsmith.language.places import Location
from varsmith.language.problems import failure
from varsmith.model.cache import Cache
from varsmith.plugins import Ports, Provider, Reading, SourceSpec
from varsmith.providers.common.addresses import ApiError, base_url, host_of
from varsmith.providers.common.retry import Retrier
from varsmith.providers.vault.client import VaultClient
from varsmith.providers.vault.schema import VaultSource
from varsmith.providers.vault.settings import is_agent, settings_for, usual_token


class VaultProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._retrier = Retrier(ports.clock.cancelled, ports.progress.announce)
        self._clients: Cache[tuple[str, str], VaultClient] = Cache()  # by URL and token
        self._readings: Cache[tuple[VaultClient, str, str, int | None], Reading] = Cache()  # mount, path, version

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, VaultSource)
        vault = self._client(spec, namespace)
        mount, path = spec.mount.strip("/"), spec.path.strip("/")
        return self._readings.get((vault, mount, path, spec.version), lambda: _fetch(vault, mount, path, spec))

    def _client(self, source: VaultSource, namespace: str | None) -> VaultClient:
        files, access = self.ports.files, self.ports.access
        named_url = base_url(source.address, source.at("address")) if source.address else None
        url, settings = settings_for(named_url, access.environ)
        if not url:
            hint = access.remedy(anywhere="Set the source's address, or VAULT_ADDR.", in_manifest="Set address.")
            raise failure("address", "Vault has no address", source.at(), hint)
        access.permit_host(host_of(url), source.at())
        if source.token_from:
            token = self.ports.texts.token(source.token_from, namespace)
        else:
            token = usual_token(settings, files, access.environ)
        if not token and not is_agent(settings):
            hint = access.remedy(
                anywhere="Set VAULT_ADDR to that address and VAULT_TOKEN, or set tokenFrom.",
                in_manifest="Set tokenFrom.",
            )
            raise failure("token", f"there is no token for Vault at {url}", source.at(), hint)

        def connect() -> VaultClient:
            client = VaultClient(url, token, settings, files, self._retrier)
            self.cleanup.callback(client.close)
            return client

        return self._clients.get((url, token), connect)


def provide(ports: Ports) -> VaultProvider:
    return VaultProvider(ports)


def _fetch(vault: VaultClient, mount: str, path: str, source: VaultSource) -> Reading:
    label = f"Vault {mount}/{path}"
    if source.version:
        label += f", version {source.version}"
    try:
        values = vault.secret(mount, path, source.version, Location(label=label))
    except ApiError as cause:
        problem = cause.problems[0]
        raise failure("source", f"cannot read {label}: {problem.message}", source.at(), problem.hint) from None
    if values is None:
        hint = "Write the path without the mount and without data/." if path.startswith((f"{mount}/", "data/")) else ""
        raise failure("not-found", f"{label} does not exist, or was deleted", source.at(), hint)
    located = {key: item.relocated(Location(label=f"{label}, key {key}")) for key, item in values.items()}
    return Reading(label, located, text=True).as_sensitive()
