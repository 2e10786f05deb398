"""A provider on a vendor's SDK. A source is read once for all stacks, and no error quotes the SDK."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from varsmith.core.provider import Ports, Provider
from varsmith.core.sources.reading import Reading
from varsmith.language.places import NOWHERE
from varsmith.language.problems import VarsmithError, failure
from varsmith.model.cache import Cache
from varsmith.model.manifest.sources import SourceSpec
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.logs import unlogged
from varsmith.providers.common.cloud.relay import Relay
from varsmith.providers.common.cloud.schema import CloudSource
from varsmith.providers.common.retry import Retrier, Trouble

_TOLD_AS_IT_IS = ("not-found", "interrupted", "offline")
Request = Callable[[Callable[[], Any]], Any]  # makes one call of the SDK, again if it is throttled or breaks


class Reader(Protocol):
    """One vendor's SDK under one login. Threads share it."""

    def read(self, source: Any, request: Request) -> Reading:
        """Raises `not-found` for absence only, and lets the SDK's own exceptions pass."""

    def explain(self, cause: Exception) -> VarsmithError | None:
        """For an exception that the SDK is known to raise. An ApiError's status decides whether to try again."""


class CloudProvider(Provider):
    service = ""

    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._retrier = Retrier(ports.clock.cancelled, ports.progress.announce)
        self._readers: Cache[tuple[str | None, str] | None, Reader] = Cache()  # by namespace and Secret
        self._readings: Cache[tuple[Reader, tuple[object, ...]], Reading] = Cache()

    def open_reader(self, login: Login, relay: Relay) -> Reader:
        """It imports the SDK, so a source that may not be read needs no extra."""
        raise NotImplementedError

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, CloudSource)
        access, at = self.ports.access, spec.at()
        if access.is_offline:  # even the search for a login may reach a host
            access.permit_host(self.service, at)
        if spec.credentials_from is None:
            access.permit_machine_login(self.service, at)
        secret = (namespace, spec.credentials_from.name) if spec.credentials_from else None
        try:
            reader = self._readers.get(secret, lambda: self._open(secret))
            return self._readings.get((reader, spec.identity), lambda: self._fetch(reader, spec))
        except VarsmithError as cause:
            problem = cause.problems[0]
            if problem.code in _TOLD_AS_IT_IS:
                raise failure(problem.code, problem.message, at, problem.hint) from None
            code = "source" if problem.code == "service" else problem.code
            raise failure(code, f"cannot read {spec.label}: {problem.message}", at, problem.hint) from None

    def _open(self, secret: tuple[str | None, str] | None) -> Reader:
        access = self.ports.access
        relay = Relay(
            self.service, lambda host: access.permit_host(host, NOWHERE), self._retrier.cancelled, self.cleanup
        )
        if secret is None:
            return self.open_reader(Login(access.environ, None), relay)
        namespace, name = secret
        try:
            variables = self.ports.objects.texts("Secret", name, namespace, NOWHERE)
        except VarsmithError as cause:  # a login that is missing is not the absence that `optional` forgives
            raise failure("token", cause.problems[0].message, hint=cause.problems[0].hint) from None
        return self.open_reader(Login(variables, name), relay)

    def _fetch(self, reader: Reader, source: CloudSource) -> Reading:
        def explained(call: Callable[[], Any]) -> Any:
            try:
                return call()
            except Exception as cause:  # on an odd reply or login, an SDK raises anything, and quotes what it was given
                raise _our_own(cause) or reader.explain(cause) or self._unexplained(cause) from None

        def request(call: Callable[[], Any]) -> Any:
            return self._retrier.repeat(lambda: explained(call), Trouble.THROTTLED, Trouble.FAILED_READ)

        with unlogged():
            reading: Reading = explained(lambda: reader.read(source, request))
        return reading

    def _unexplained(self, cause: Exception) -> VarsmithError:
        message = f"the SDK of {self.service} failed with {type(cause).__name__}"
        return failure("source", message, hint="Check the login, the endpoint, and any proxy in front of it.")


def absent(source: CloudSource, hint: str = "") -> VarsmithError:
    return failure("not-found", f"{source.label} does not exist", hint=hint)


def _our_own(cause: BaseException | None) -> VarsmithError | None:
    """An SDK may wrap what the relay raised."""
    while cause is not None and not isinstance(cause, VarsmithError):
        cause = cause.__cause__
    return cause
