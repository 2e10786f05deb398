"""An HTTP client that trusts a cluster and logs in to it as the kubeconfig says. lightkube knows the ways."""

from __future__ import annotations

import httpx2
from lightkube import ConfigError
from lightkube.config.client_adapter import user_auth, verify_cluster

from varsmith.language.problems import VarsmithError, failure
from varsmith.providers.common.connection import Route, open_http
from varsmith.providers.kubernetes.kubeconfig import PROXY_HINT, ClusterLogin

TRUST_HINT = "Check the kubeconfig's certificate-authority."


def open_cluster(login: ClusterLogin) -> httpx2.Client:
    config = login.config
    server = config.cluster.server
    assert config.user
    try:
        route = Route(verify_cluster(config.cluster, config.user, config.abs_file), login.proxy, login.server_name)
        return open_http(server, route, {}, user_auth(config.user))
    except (OSError, ValueError, ImportError, ConfigError, httpx2.InvalidURL) as cause:
        message = f"cannot set up a connection to the cluster at {server} ({type(cause).__name__})"
        raise failure("cluster", message, hint="Check the kubeconfig's certificates, key and proxy.") from None


def login_failure(server: str, cause: Exception) -> VarsmithError:
    """lightkube runs a kubeconfig's plugin, or reads its token file, as a request is sent."""
    message = f"cannot log in to the cluster at {server}"
    if isinstance(cause, OSError | ConfigError):
        return failure("cluster", f"{message}: {' '.join(str(cause).split())}")
    return failure("cluster", f"{message}: the kubeconfig's plugin gave no token", hint=PROXY_HINT)
