"""Trusting a cluster, and logging in to it, as the kubeconfig says. lightkube knows the ways."""

from __future__ import annotations

import ssl

import httpx2
from lightkube import ConfigError
from lightkube.config.client_adapter import user_auth, verify_cluster

from varsmith.language.problems import VarsmithError, failure
from varsmith.providers.common.connection import Route, open_http
from varsmith.providers.common.tls import verifying_as_go
from varsmith.providers.kubernetes.kubeconfig import PROXY_HINT, ClusterLogin

TRUST_HINT = "Check the kubeconfig's certificate-authority."


def open_cluster(login: ClusterLogin) -> httpx2.Client:
    server = login.config.cluster.server
    try:
        route = Route(cluster_trust(login), login.proxy, login.server_name)
        return open_http(server, route, {}, user_auth(login.config.user))
    except (OSError, ValueError, ImportError, ConfigError, httpx2.InvalidURL) as cause:
        message = f"cannot set up a connection to the cluster at {server} ({type(cause).__name__})"
        raise failure("cluster", message, hint="Check the kubeconfig's certificates, key and proxy.") from None


def cluster_trust(login: ClusterLogin) -> ssl.SSLContext:
    """It holds the user's certificate too."""
    config = login.config
    assert config.user
    return verifying_as_go(verify_cluster(config.cluster, config.user, config.abs_file))


def login_headers(login: ClusterLogin) -> dict[str, str]:
    """As of now: a token's file is read again. A user with only a certificate needs none."""
    auth = user_auth(login.config.user)
    if auth is None:
        return {}
    request = next(auth.sync_auth_flow(httpx2.Request("GET", login.config.cluster.server)))
    return {"Authorization": request.headers["Authorization"]}


def login_failure(server: str, cause: Exception) -> VarsmithError:
    """lightkube runs a kubeconfig's plugin, or reads its token file, as a request is sent."""
    message = f"cannot log in to the cluster at {server}"
    if isinstance(cause, OSError | ConfigError):
        return failure("cluster", f"{message}: {' '.join(str(cause).split())}")
    return failure("cluster", f"{message}: the kubeconfig's plugin gave no token", hint=PROXY_HINT)
