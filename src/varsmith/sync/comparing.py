"""What differs between two sets of values, either of which may be a stored version."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.language.values.value import Value
from varsmith.stacks.session import Session
from varsmith.targets.changes import ITSELF, Change, compare
from varsmith.versions.content import Content, Item, identity, unseal
from varsmith.versions.keys import Keyring
from varsmith.versions.records import Version

_NAMED_FILES = 5


def stored_content(version: Version, keyring: Keyring | None) -> Content:
    """With no keyring, each secret stands in as its keyed digest."""
    values, env = unseal(version.values, keyring), unseal(version.env, keyring)
    return Content(values, env, version.module, version.module_commit, version.files)


def sealed_content(content: Content, keyring: Keyring) -> Content:
    """With each secret standing in as its keyed digest, to compare with a stored version unopened."""

    def sealed(items: Mapping[str, Item]) -> dict[str, Item]:
        return {n: i._replace(value=Value(identity(n, i, keyring))) if i.sensitive else i for n, i in items.items()}

    return content._replace(values=sealed(content.values), env=sealed(content.env))


def compare_contents(before: Content, after: Content) -> list[Change]:
    module = []
    if before.module != after.module:
        files = sorted(dict(before.files.items() ^ after.files.items())) if before.files and after.files else []
        reason = ", ".join(files[:_NAMED_FILES]) + ", ..." * (len(files) > _NAMED_FILES)
        module.append(Change("update", "the module's files", ITSELF, reason=reason))
    return [*module, *compare(before.values, after.values), *compare(before.env, after.env, "env")]


def changes_since(version: Version | None, content: Content, session: Session) -> list[Change]:
    if version is None:
        return compare_contents(Content({}, {}, content.module), content)
    changes = compare_contents(stored_content(version, None), sealed_content(content, session.keyring))
    return [
        change._replace(
            before=None if change.before and change.before.sensitive else change.before,
            after=(content.env if change.category == "env" else content.values).get(change.name),
        )
        for change in changes
    ]
