"""Verifying a server as Go does, since kubectl, the engines, Vault and Coder are all written in it."""

from __future__ import annotations

import ssl

import httpx2


def system_trust() -> ssl.SSLContext:
    """The system's authorities, with those in SSL_CERT_FILE and SSL_CERT_DIR."""
    context = httpx2.create_ssl_context()
    context.load_default_certs()
    return context


def verifying_as_go(context: ssl.SSLContext) -> ssl.SSLContext:
    """The chain, dates and name are still checked.

    From 3.13 on, Python also demands extensions that older EKS and MicroK8s authorities lack. Before 3.13, it refuses
    an intermediate certificate as the one to trust. Go does neither.
    """
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def is_certificate_failure(cause: BaseException | None) -> bool:
    while cause is not None and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    return cause is not None
