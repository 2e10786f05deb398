"""Who a history names for what is done on this machine."""

from __future__ import annotations

import getpass
import platform
from collections.abc import Mapping


def actor_of(environ: Mapping[str, str]) -> str:
    named = (environ.get(name) for name in ("VARSMITH_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN"))
    try:
        actor = next(filter(None, named), None) or f"{getpass.getuser()}@{platform.node()}"
    except (KeyError, OSError):  # a container's user may have no name
        actor = platform.node()
    return actor.encode(errors="replace").decode()  # the system does not promise that a name is UTF-8
