"""Finding the cluster and the user as kubectl does. lightkube's own loader reads one file, and less of it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import lightkube
import yaml
from lightkube.config.kubeconfig import SERVICE_ACCOUNT, KubeConfig, SingleConfig

from varsmith.language.problems import did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document

_Entry = dict[str, Any]
_PATHS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
# To pass over one of these would be to act as someone else, or to fail for no visible reason.
_UNSUPPORTED = ("as", "as-uid", "as-groups", "auth-provider")
PROXY_HINT = "Reach this cluster through `kubectl proxy`, with a kubeconfig that names its address."


class ClusterLogin(NamedTuple):
    config: SingleConfig
    proxy: str | None = None
    server_name: str | None = None


def find_login(files: Files, environ: Mapping[str, str], context: str | None) -> ClusterLogin | None:
    """KUBECONFIG, else ~/.kube/config, else the pod's account. None if there is none."""
    default = Path(environ.get("HOME") or Path.home()) / ".kube/config"
    paths = [Path(name).absolute() for name in (environ.get("KUBECONFIG") or str(default)).split(os.pathsep)]
    paths = [path for path in paths if files.is_file(path)]
    try:
        kubeconfigs = {path: yaml.safe_load(read_document(files, path).text) or {} for path in paths}
        if chosen := context or _current_context(kubeconfigs):
            return _login(kubeconfigs, chosen)
        in_pod = "KUBERNETES_SERVICE_HOST" in environ and files.is_file(Path(SERVICE_ACCOUNT, "token"))
        config = KubeConfig.from_service_account().get() if in_pod else None
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError, lightkube.ConfigError) as cause:
        # The cause's own text could quote a token.
        message = f"cannot use the kubeconfig in {', '.join(map(str, paths))} ({type(cause).__name__})"
        raise failure("cluster", message, hint="`kubectl config view` says what is wrong with it.") from None
    return ClusterLogin(config) if config else None


def _current_context(kubeconfigs: dict[Path, _Entry]) -> str | None:
    return next((each["current-context"] for each in kubeconfigs.values() if each.get("current-context")), None)


def _login(kubeconfigs: dict[Path, _Entry], name: str) -> ClusterLogin:
    context = _entry(kubeconfigs, "context", name)
    cluster = _entry(kubeconfigs, "cluster", context["cluster"])
    user = _entry(kubeconfigs, "user", context["user"]) if context.get("user") else {}
    for field in _UNSUPPORTED:
        if (cluster | user).get(field):
            message = f'the kubeconfig\'s context "{name}" uses {field}, which Varsmith does not support'
            raise failure("cluster", message, hint=PROXY_HINT)
    if user.get("exec"):
        user["exec"] = _plugin(user["exec"], cluster)
    parts = {
        "context": {"cluster": name, "user": name, "namespace": context.get("namespace")},
        "cluster": cluster | {"server": cluster["server"]},  # lightkube would try localhost
        "user": user,
    }
    sections = {f"{section}s": [{"name": name, section: part}] for section, part in parts.items()}
    config = KubeConfig.from_dict(sections).get(name)
    assert config
    return ClusterLogin(config, cluster.get("proxy-url"), cluster.get("tls-server-name"))


def _entry(kubeconfigs: dict[Path, _Entry], section: str, name: str) -> _Entry:
    """The first file that has the name wins, and paths are relative to that file."""
    listed = [(path, each) for path, content in kubeconfigs.items() for each in content.get(f"{section}s") or []]
    for path, each in listed:
        if each["name"] == name:
            entry = {field: value for field, value in (each.get(section) or {}).items() if value}
            for field in entry.keys() & _PATHS:
                entry[field] = str(path.parent / entry[field])
                if f"{field}-data" in entry:
                    del entry[field]
            if os.sep in entry.get("exec", {}).get("command", ""):
                entry["exec"]["command"] = str(path.parent / entry["exec"]["command"])
            return entry
    hint = did_you_mean(name, (each["name"] for _, each in listed))
    raise failure("cluster", f'the kubeconfig has no {section} "{name}"', hint=hint)


def _plugin(plugin: _Entry, cluster: _Entry) -> _Entry:
    """lightkube refuses v1, whose answer is the same as v1beta1's, and does not tell a plugin what is asked of it."""
    spec = {"interactive": False} | ({"cluster": cluster} if plugin.get("provideClusterInfo") else {})
    asked = json.dumps({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec})
    env = [*(plugin.get("env") or []), {"name": "KUBERNETES_EXEC_INFO", "value": asked}]
    return plugin | {"apiVersion": "client.authentication.k8s.io/v1beta1", "env": env}
