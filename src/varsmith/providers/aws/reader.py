"""Reading from Secrets Manager and Parameter Store."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from varsmith.core.sources.payloads import payload_reading
from varsmith.core.sources.reading import Reading
from varsmith.language.problems import VarsmithError, failure
from varsmith.providers.aws.clients import FAILURES, error_code, error_status, explain
from varsmith.providers.aws.connections import Connections
from varsmith.providers.aws.parameters import Parameter, one_parameter, parameter_tree
from varsmith.providers.aws.schema import AwsParametersSource, AwsSecretSource, AwsSource
from varsmith.providers.common.addresses import ApiError
from varsmith.providers.common.cloud.login import Login
from varsmith.providers.common.cloud.provider import Request, absent
from varsmith.providers.common.cloud.relay import Relay

MAX_PAGES = 10_000  # of ten parameters each; an account holds at most 100,000
_VERSION_ID = re.compile(r"[-\w]{32,64}")
_ARN_REGION = re.compile(r"arn:[^:]+:[^:]+:([-a-z0-9]+):")
_ABSENT = ("ResourceNotFoundException", "ParameterNotFound", "ParameterVersionNotFound")
_THROTTLED = ("Throttling", "ThrottlingException", "TooManyRequestsException", "RequestLimitExceeded")
_WRONG_LOGIN = "The login is wrong or has expired."
_HINTS = {
    "AccessDenied": "The login needs sts:AssumeRole, and the role must trust it.",
    "AccessDeniedException": "The login needs permission to read it, and kms:Decrypt for a key of your own.",
    "DecryptionFailure": "The login needs kms:Decrypt, and the key must be enabled.",
    "InvalidRequestException": "The secret may be marked for deletion.",
    "ExpiredToken": _WRONG_LOGIN,
    "ExpiredTokenException": _WRONG_LOGIN,
    "InvalidClientTokenId": _WRONG_LOGIN,
    "InvalidSignatureException": _WRONG_LOGIN,
    "UnrecognizedClientException": _WRONG_LOGIN,
}


class AwsReader:
    def __init__(self, login: Login, relay: Relay) -> None:
        self._login, self._connections = login, Connections(login, relay)

    def read(self, source: AwsSecretSource | AwsParametersSource, request: Request) -> Reading:
        if isinstance(source, AwsSecretSource):
            return self._secret(source, request)
        if source.name:
            asked = {"Name": source.name, "WithDecryption": True}
            found = request(lambda: self._call(source, "ssm", lambda ssm: ssm.get_parameter(**asked))["Parameter"])
            return one_parameter(source.label, _parameter(found))
        path = (source.path or "").rstrip("/")
        parameters = list(self._below(source, path or "/", request))
        if not parameters:
            raise failure("not-found", f"{source.label} holds no parameters", hint="For one parameter, use `name`.")
        return parameter_tree(source.label, path, parameters)

    def explain(self, cause: Exception) -> VarsmithError | None:
        if not isinstance(cause, FAILURES):
            return None
        code, status = error_code(cause), error_status(cause)
        if status is not None:
            return ApiError(429 if code in _THROTTLED else status, explain(cause), _HINTS.get(code, ""), service="AWS")
        if self._login.secret:
            return failure("source", explain(cause), hint="Check the source's region, and its Secret.")
        hint = "`aws sts get-caller-identity` must work here, and the source, AWS_REGION or the profile give a region."
        return failure("source", explain(cause), hint=hint)

    def _secret(self, source: AwsSecretSource, request: Request) -> Reading:
        asked = {"SecretId": source.name}
        if source.version:
            asked["VersionId" if _VERSION_ID.fullmatch(source.version) else "VersionStage"] = source.version
        found = request(lambda: self._call(source, "secretsmanager", lambda client: client.get_secret_value(**asked)))
        payload = found["SecretString"] if "SecretString" in found else found["SecretBinary"]
        return payload_reading(source.label, payload).as_sensitive()

    def _below(self, source: AwsParametersSource, path: str, request: Request) -> Iterator[Parameter]:
        """A page may be empty and still not be the last."""
        asked = {"Path": path, "Recursive": True, "WithDecryption": True}
        tokens: set[str] = set()
        while len(tokens) < MAX_PAGES:
            page = request(lambda: self._call(source, "ssm", lambda ssm: ssm.get_parameters_by_path(**asked)))
            yield from map(_parameter, page["Parameters"])
            token = page.get("NextToken")
            if not token:
                return
            if token in tokens:
                break
            tokens.add(token)
            asked["NextToken"] = token
        raise failure("source", "its pages do not end")

    def _call(
        self, source: AwsSecretSource | AwsParametersSource, service: str, operation: Callable[[Any], Any]
    ) -> Any:
        client = self._connections.client(service, _region(source, source.name), source.role_arn)
        try:
            return operation(client)
        except FAILURES as cause:
            if error_code(cause) in _ABSENT:
                raise absent(source, f"It was looked for in {client.meta.region_name}.") from None
            raise


def _region(source: AwsSource, name: str | None) -> str | None:
    in_arn = _ARN_REGION.match(name or "")
    return source.region or (in_arn[1] if in_arn else None)


def _parameter(found: Any) -> Parameter:
    return Parameter(found["Name"], found["Type"], found["Value"])
