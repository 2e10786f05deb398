"""Telling a saved plan from a module's own files. A plan that changed the module would never be the next plan."""

from __future__ import annotations

import io
import re
from pathlib import Path

from varsmith.language.regexes import lazy_regex
from varsmith.model.files.port import Files

_HEAD, _TAIL = 4096, 1024
_COLOR = lazy_regex(rb"\x1b\[[0-9;]*m")
_TEXT_SUFFIXES = ("", ".json", ".txt", ".md", ".out", ".log")
# Each is a pattern for how the file starts, and one for something that it then holds.
_JSON_PLANS = (
    (rb'"digest":\s*"[0-9a-f]+",\s*"pending":', rb'"stacks":'),  # ours
    (rb'"(format_version|applyable)":', rb'"planned_values":'),  # show -json
    (rb'"@level":', rb'"@module":\s*"(terraform|tofu)\.ui"'),  # plan -json
    (rb'"meta":', rb'"encryption_version":'),  # OpenTofu's encrypted plan
)
_TEXT_START = lazy_regex(
    rb"\s*(### Varsmith plan\r?\n|(Terraform|OpenTofu) (used the selected providers|will perform the following)"
    rb"|No changes\. Your infrastructure|Changes to Outputs:|\S+: (Refreshing state|Reading)\.\.\.)"
)
_OUR_SUMMARY = lazy_regex(
    rb"^(Plan [0-9a-f]{8,}: \d+ to add, .*|No changes\. \(Plan [0-9a-f]{8,}\)"
    rb"|\d+ stacks? cannot be applied in full\.)\s*\Z",
    re.MULTILINE,
)


def is_saved_plan(files: Files, path: Path, content: bytes) -> bool:
    """By its content, whatever it is called. Ours is still empty while we make it."""
    if not content:
        is_named_so = "plan" in path.stem.lower() and path.suffix in _TEXT_SUFFIXES
        return is_named_so or files.is_our_output(path)
    if content.startswith(b"PK\x03\x04"):
        return is_plan_archive(io.BytesIO(content))
    head = content[:_HEAD].lstrip()
    if head.startswith(b"{"):
        start = head[1:].lstrip()
        return any(re.match(opening, start) and re.search(mark, content) for opening, mark in _JSON_PLANS)
    return bool(_TEXT_START.match(_COLOR.sub(b"", head)) or _OUR_SUMMARY.search(content[-_TAIL:]))


def is_plan_archive(file: Path | io.BytesIO) -> bool:
    """Whether it is what `plan -out` writes, unencrypted."""
    import zipfile  # slow to load, and few modules hold an archive

    try:
        with zipfile.ZipFile(file) as archive:
            return "tfplan" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False
