"""A unit's `source`, as a stack's `module`."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import parse_qs

from varsmith.language.tuples import NamedTuple

_SHORTHANDS = ("github.com/", "bitbucket.org/", "gitlab.com/")
_PARTS = re.compile(r"(?P<url>(?:[a-z+]+://)?.*?)(?://(?P<path>[^?]*))?(?:\?(?P<query>.*))?\Z", re.S)
_LOGIN = re.compile(r"(?<=://)[^/@]*@")


class Source(NamedTuple):
    """Neither a folder nor a repository, where Varsmith cannot fetch it."""

    folder: Path | None = None
    git: dict[str, str] | None = None
    had_login: bool = False


def read_source(source: str | None, unit: Path) -> Source:
    if not source:
        return Source(unit)
    is_git = source.startswith(("git::", "git@", *_SHORTHANDS))
    if not is_git and "://" not in source and "::" not in source:
        return Source(Path(os.path.normpath(unit / source.partition("?")[0])))
    parts = _PARTS.match(source.removeprefix("git::"))
    assert parts
    url = parts["url"]
    if not is_git and not url.endswith(".git"):
        return Source()
    path = (parts["path"] or "").strip("/")
    if url.startswith(_SHORTHANDS):
        segments = url.split("/")  # the host, the owner and the repository, then folders
        url = f"https://{'/'.join(segments[:3]).removesuffix('.git')}.git"
        path = "/".join(filter(None, [*segments[3:], path]))
    public = _LOGIN.sub("", url) if url.startswith("http") else url
    git = {"url": public, "ref": parse_qs(parts["query"] or "").get("ref", [""])[0], "path": path}
    return Source(git={name: text for name, text in git.items() if text not in ("", ".")}, had_login=public != url)
