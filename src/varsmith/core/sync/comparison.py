"""What differs between two sets of values, either of which may be a stored version."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.stacks.session import Session
from varsmith.core.targets.changes import ITSELF, Change, compare
from varsmith.core.versions.content import Content, Item, identity, stored_content
from varsmith.core.versions.keys import Keyring
from varsmith.core.versions.records import Version
from varsmith.core.versions.rotation import under_current_key
from varsmith.language.values.value import Value

_NAMED_FILES = 5


def comparable_content(version: Version, keyring: Keyring) -> Content:
    """With each secret standing in as its digest under the current key. Under another, all would seem changed."""
    for fingerprint in sorted(version.keys):
        keyring.require(fingerprint)
    return stored_content(under_current_key(version, keyring), None)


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
    if content.has_secrets:
        version = under_current_key(version, session.keyring)
    changes = compare_contents(stored_content(version, None), sealed_content(content, session.keyring))
    return [
        change._replace(
            before=None if change.before and change.before.sensitive else change.before,
            after=(content.env if change.category == "env" else content.values).get(change.name),
        )
        for change in changes
    ]
