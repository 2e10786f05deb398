"""The entries that the operators' resources have in common: inline values, references, and a pod's environment."""

from __future__ import annotations

import re

from varsmith.providers.common.importing.draft import Draft, Entry, filled, variable_set_by
from varsmith.providers.common.importing.fields import Fields

_EXPANSION = re.compile(r"\$\$|\$\(([^)]*)\)")


def withheld(draft: Draft, name: str, *, env: bool = False) -> Entry:
    """In place of an inline secret, a reference. Until its Secret exists the stack fails, so nothing is lost."""
    secret = f"{draft.name}-sensitive"
    key = re.sub(r"[^-._a-zA-Z0-9]", "_", f"env.{name}" if env else name)
    draft.note(f"The sensitive value of {name} was inline, and is not copied. Put it in Secret {secret}, key {key}.")
    return {"name": name, "valueFrom": {"secretKeyRef": {"name": secret, "key": key}}}


def key_reference(source: Fields, *, keep_optional: bool) -> Entry | None:
    for kind in ("configMapKeyRef", "secretKeyRef"):
        if reference := source.part(kind):
            optional = reference.flag("optional") and keep_optional
            return {kind: filled(name=reference.required("name"), key=reference.required("key"), optional=optional)}
    return None


def env_from(container: Fields) -> list[Entry]:
    sources = []
    for source in container.parts("envFrom"):
        for kind in ("configMapRef", "secretRef"):
            if reference := source.part(kind):
                named = filled(name=reference.required("name"), optional=reference.flag("optional"))
                sources.append({kind: named} | filled(prefix=source.text("prefix")))
    return sources


def env(container: Fields, draft: Draft, earlier: dict[str, str | None]) -> list[Entry]:
    """`earlier` holds the definitions that $(NAME) can see, None where the text is not at hand, and gains these."""
    entries = []
    for variable in container.parts("env"):
        name, text = variable.required("name"), variable.text("value")
        known = None
        if text and draft.marks_secret(variable_set_by(name)):
            entries.append(withheld(draft, name, env=True))
        elif text or "valueFrom" not in variable:
            known = _expanded(text, name, draft, earlier)
            entries.append({"name": name, "value": known})
        elif reference := key_reference(variable.part("valueFrom"), keep_optional=True):
            entries.append({"name": name, "valueFrom": reference})
        else:
            variable.skip("valueFrom")
            draft.note(f"env {name} is left out: only a ConfigMap's or a Secret's key can be its source.")
        earlier[name] = known
    return entries


def _expanded(text: str, name: str, draft: Draft, earlier: dict[str, str | None]) -> str:
    """Kubernetes expands $(NAME) and $$ in a pod's environment, and Varsmith takes text as it stands."""

    def replacement(found: re.Match[str]) -> str:
        known = "$" if found[1] is None else earlier.get(found[1])
        if known is None:
            draft.note(f"env {name} refers to a variable by $(...), which Varsmith does not expand. Write its value.")
        return found[0] if known is None else known

    return _EXPANSION.sub(replacement, text)
