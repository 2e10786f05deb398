"""Modules in other repositories."""

from __future__ import annotations

import os
import re
from pathlib import Path

from platformdirs import user_cache_path

from varsmith.core.ports.access import FetchRules
from varsmith.core.provider import Ports, Provider
from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.cache import Cache
from varsmith.model.files.disk import DiskFiles
from varsmith.model.files.port import Files
from varsmith.model.files.within import FilesWithin
from varsmith.model.manifest.schema import GitModule
from varsmith.model.module.model import Checkout
from varsmith.providers.common.addresses import base_url
from varsmith.providers.git.fetching import cached_module, fetch_module
from varsmith.providers.git.login import Remote
from varsmith.providers.git.program import Git

_REMOTE_URL = r"(?:https|ssh)://(?:[\w.-]+@)?(\w[\w.-]*(?::\d+)?)/[^\s\\]*|[\w.-]+@(\w[\w.-]*):[^\s:]\S*"
_OTHER_URL = r"(?!file:)(?:[\w+]+://(?:[^/@]*@)?([^/]+)|([^/:]{2,}):)"


class _Address(NamedTuple):
    url: str  # to give git
    host: str | None  # None if it is on this machine


class _FetchKey(NamedTuple):
    url: str
    ref: str
    cache: Path
    credentials: tuple[tuple[str, str], ...]


class GitProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._fetched: Cache[_FetchKey, Checkout] = Cache()

    def checkout(self, spec: GitModule, namespace: str | None) -> tuple[Checkout, Files]:
        access, at = self.ports.access, spec.at("url")
        rules = access.fetch_rules(namespace)
        address = _address(spec, rules)
        cache = Path(rules.cache or user_cache_path("varsmith")) / "git" / rules.cache_part
        cached = cached_module(address.url, spec.ref, cache)
        if address.host and not (cached and access.is_offline):
            access.permit_host(address.host, at)
        if cached:
            return cached, _files_of(cached, rules)
        credentials = self._credentials(spec, address, namespace)

        def fetch() -> Checkout:
            git = Git(access.find_program("git"), rules.environ, self.ports.clock.cancelled, at)
            remote = Remote(address.url, credentials, rules.is_isolated, rules.follows_redirects)
            return fetch_module(git, remote, spec.ref, cache)

        key = _FetchKey(address.url, spec.ref, cache, tuple(credentials.items()))
        fetched = self._fetched.get(key, fetch)
        return fetched, _files_of(fetched, rules)

    def _credentials(self, spec: GitModule, address: _Address, namespace: str | None) -> dict[str, str]:
        if spec.secret_ref is None:
            return {}
        credentials = self.ports.objects.texts("Secret", spec.secret_ref.name, namespace, spec.at())
        if not credentials.keys() & {"password", "identity", "known_hosts"}:
            hint = "It needs username and password for https, or identity and known_hosts for ssh."
            raise failure("git", f"Secret {spec.secret_ref.name} holds no login for git", spec.at("secretRef"), hint)
        if "password" in credentials and address.url.startswith("http://"):
            base_url(f"http://{address.host}", spec.at("url"))  # which refuses all but loopback
        return credentials


def provide(ports: Ports) -> Provider:
    return GitProvider(ports)


def _files_of(checkout: Checkout, rules: FetchRules) -> Files:
    """A caller who has no files of its own can read what was fetched for it, and nothing else."""
    return FilesWithin(checkout.root, "it is outside the module's repository") if rules.is_isolated else DiskFiles()


def _address(spec: GitModule, rules: FetchRules) -> _Address:
    url, at = spec.url, spec.at("url")
    if re.search(r"://[^/@]*:[^/@]*@", url):
        raise failure("git", "the URL holds a password, which git would show to every process", at, "Use secretRef.")
    if url.startswith("git::") or "?ref=" in url:
        hint = "Give the repository alone as url, and the rest as ref and path."
        raise failure("git", "the URL is a Terraform module source, and not one that git takes", at, hint)
    if remote := re.fullmatch(_REMOTE_URL, url):
        return _Address(url, (remote[1] or remote[2]).lower())
    if rules.is_isolated:
        raise failure("refused", "the operator fetches modules only from https and ssh URLs", at)
    if other := re.match(_OTHER_URL, url):
        return _Address(url, (other[1] or other[2]).lower())
    if url.startswith("file:"):
        return _Address(url, None)
    return _Address(os.path.normpath(spec.local_path(url)), None)
