"""Service addresses, and the errors that any service gives."""

from __future__ import annotations

from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, error, failure


class ApiError(VarsmithError):
    """`status` is None where no answer came."""

    problem_code = "service"

    def __init__(
        self,
        status: int | None,
        message: str,
        hint: str = "",
        *,
        service: str = "the service",
        retry_after: float = 0,
        lasting: bool = False,
    ) -> None:
        super().__init__(error(self.problem_code, message, hint=hint))
        self.status = status
        self.service = service  # with its host, for telling the user whom we wait for
        self.retry_after = retry_after  # seconds, for a 429
        self.lasting = lasting  # the same request would only fail in the same way, or take as long again

    @property
    def uncertain(self) -> bool:
        """A write that ends like this may have happened all the same."""
        return self.status is None or self.status >= 500


class Interrupted(ApiError):
    """The command was cancelled while it waited for a service."""

    problem_code = "interrupted"

    def __init__(self) -> None:
        super().__init__(None, "stopped waiting for the service", lasting=True)


class ReplyTooLarge(ApiError):
    pass


def base_url(address: str, at: Location = NOWHERE) -> str:
    """`https://host[:port][/path]`, in a form that can be compared."""
    address = address.strip()
    try:
        url = urlsplit(address if "://" in address else f"https://{address}")
        port = "" if url.port in (None, 443 if url.scheme == "https" else 80) else f":{url.port}"
        host = (url.hostname or "").encode("idna").decode()
    except ValueError:
        raise failure("address", "the address is not a host name or a URL", at) from None
    odd = url.username is not None or url.query or url.fragment or any(c in address for c in "\\ \t\r\n\0")
    if url.scheme not in ("http", "https") or not host or odd:
        raise failure("address", "the address must be a host name or an https URL, with no user or query", at)
    result = f"{url.scheme}://{f'[{host}]' if ':' in host else host}{port}{url.path.rstrip('/')}"
    if url.scheme == "http" and not is_loopback(result):
        raise failure("address", f"{result} would carry a token unencrypted", at, "Plain http is for loopback only.")
    return result


def host_of(url: str) -> str:
    return urlsplit(url).netloc


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(maxsize=1024)
def segment(name: str) -> str:
    """A user's text as one segment of a URL's path."""
    return name.replace(".", "%2E") if not name.strip(".") else quote(name, safe="")
