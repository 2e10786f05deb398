"""What differs between two sets of values, either of which may be a stored version."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from varsmith.core.ownership.actions import Action
from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.foreign_marks import ForeignMarks
from varsmith.core.stacks.withholding import masked_names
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
        return {
            name: item._replace(value=Value(identity(name, item, keyring), sensitive=True)) if item.sensitive else item
            for name, item in items.items()
        }

    return content._replace(values=sealed(content.values), env=sealed(content.env))


def compare_contents(before: Content, after: Content) -> list[Change]:
    module = []
    if before.module != after.module:
        names = sorted(before.files.keys() | after.files.keys()) if before.files and after.files else []
        files = [name for name in names if before.files.get(name) != after.files.get(name)]
        reason = ", ".join([*files[:_NAMED_FILES], "..."] if len(files) > _NAMED_FILES else files)
        module.append(Change(Action.UPDATE, "the module's files", ITSELF, reason=reason))
    return [*module, *compare(before.values, after.values), *compare(before.env, after.env, "env")]


def changes_since(version: Version | None, content: Content, keyring: Keyring) -> list[Change]:
    if version is None:
        return compare_contents(Content({}, {}, content.module), content)
    if content.has_secrets:
        version = under_current_key(version, keyring)
    changes = compare_contents(stored_content(version, None), sealed_content(content, keyring))
    return [
        change._replace(
            before=None if change.before and change.before.sensitive else change.before,
            after=(content.env if change.category == "env" else content.values).get(change.name),
        )
        for change in changes
    ]


def with_withholding(changes: Sequence[Change], evaluation: Evaluation, marks: ForeignMarks) -> list[Change]:
    """Each with whether its values may be the secret of a stack that this one shares values with."""
    old = marks.of_stored({change.name for change in changes if change.before}, evaluation.stack)
    new = masked_names(evaluation)
    if new:  # what bears no variable's name, such as a Secret's one key, may hold them all
        known = {*evaluation.local, *evaluation.environment}
        new |= {each.name for each in changes if known.isdisjoint([each.name, each.name.removeprefix(PREFIX)])}
    return [each._replace(withholds_before=each.name in old, withholds_after=each.name in new) for each in changes]


def compare_sides(
    before: Version | Content, after: Version | Content, keyring: Keyring, *, reveal: bool
) -> list[Change]:
    """Unless they are to be shown, secrets are compared by their digests, which takes no key if all are under one."""
    keys: set[str] = set()
    for side in (before, after):
        if isinstance(side, Version):
            keys |= side.keys
        elif side.has_secrets:
            keys.add(keyring.fingerprint)

    def comparable(side: Version | Content) -> Content:
        if isinstance(side, Content):
            return side if reveal else sealed_content(side, keyring)
        if reveal or len(keys) <= 1:
            return stored_content(side, keyring if reveal else None)
        return comparable_content(side, keyring)

    return compare_contents(comparable(before), comparable(after))
