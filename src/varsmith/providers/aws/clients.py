"""The one place that makes a client of AWS. Importing it without the `aws` extra says how to install that."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from io import BytesIO
from typing import Any

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import failure, missing_extra

try:
    from botocore import exceptions
    from botocore.awsrequest import AWSResponse
    from botocore.config import Config
    from botocore.session import Session
    from urllib3 import HTTPResponse
except ImportError:
    raise missing_extra("aws", "AWS") from None

FAILURES: tuple[type[Exception], ...] = (exceptions.BotoCoreError, exceptions.ClientError)
# Each setting's name in a config file, its variable, its default and its conversion.
_NOTHING_OF_THIS_MACHINE = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
}
_EXPLANATIONS = {
    exceptions.NoCredentialsError: "there is no login for AWS",
    exceptions.PartialCredentialsError: "the login for AWS lacks a part",
    exceptions.ProfileNotFound: "the AWS profile does not exist",
    exceptions.ConfigParseError: "the AWS config or credentials file cannot be parsed",
    exceptions.CredentialRetrievalError: "the login for AWS could not be fetched",
    exceptions.SSOError: "the single sign-on to AWS is missing or has expired",
    exceptions.TokenRetrievalError: "the single sign-on to AWS has expired",
    exceptions.NoRegionError: "no AWS region is set",
    exceptions.InvalidRegionError: "the AWS region is not valid",
    exceptions.ConnectionError: "no answer from AWS",
    exceptions.HTTPClientError: "no whole answer from AWS",
}


class Keys:
    """An explicit login. It is no tuple, so that its repr shows nothing."""

    def __init__(self, key_id: str, secret: str, token: str | None = None) -> None:
        self.key_id, self.secret, self.token = key_id, secret, token


def open_session(keys: Keys | None = None, *, with_profile: bool = False) -> Any:
    """With `keys`, no login of this machine is looked at, nor its profile's settings unless `with_profile`.

    Only one thread at a time may make clients of it.
    """
    session = Session(session_vars=_NOTHING_OF_THIS_MACHINE if keys and not with_profile else None)
    if keys:
        session.set_credentials(keys.key_id, keys.secret, keys.token)
    return session


def client_of(session: Any, service: str, region: str | None, endpoint: str | None, *, tries: int = 4) -> Any:
    # botocore reads only AWS_DEFAULT_REGION. Terraform and the AWS CLI put AWS_REGION first.
    region = region or os.environ.get("AWS_REGION") or None
    config = Config(connect_timeout=10, read_timeout=30, retries={"mode": "standard", "total_max_attempts": tries})
    return session.create_client(service, region_name=region, endpoint_url=endpoint, config=config)


def make_client(
    service: str,
    *,
    region: str | None = None,
    endpoint: str | None = None,
    keys: Keys | None = None,
    at: Location = NOWHERE,
) -> Any:
    """Without `keys`, the SDK finds this machine's login. Threads may share the client."""
    try:
        return client_of(open_session(keys), service, region, endpoint)
    except FAILURES as cause:
        raise failure("service", explain(cause), at) from None
    except ValueError:
        raise failure("address", "the endpoint that is set for AWS is not a URL", at) from None


def reply_of(url: str, status: int, headers: Mapping[str, str], content: bytes) -> Any:
    """For a handler of `before-send` that has made the request itself."""
    return AWSResponse(url, status, headers, HTTPResponse(BytesIO(content), preload_content=False))


def error_code(cause: Exception) -> str:
    """The service's own word for a refusal, such as AccessDenied. Empty for any other failure."""
    code = cause.response.get("Error", {}).get("Code") if isinstance(cause, exceptions.ClientError) else None
    return code if isinstance(code, str) and re.fullmatch(r"[A-Za-z0-9.]{1,64}", code) else ""


def error_status(cause: Exception) -> int | None:
    if not isinstance(cause, exceptions.ClientError):
        return None
    return int(cause.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 400))


def explain(cause: Exception) -> str:
    """Never the SDK's own text, which can quote a session token or what a credential process printed."""
    if isinstance(cause, exceptions.ClientError):
        return f"AWS answered {error_code(cause) or error_status(cause)} to {cause.operation_name}"
    known = (text for kind, text in _EXPLANATIONS.items() if isinstance(cause, kind))
    return next(known, f"the AWS SDK failed with {type(cause).__name__}")
