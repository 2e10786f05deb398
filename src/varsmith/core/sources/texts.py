"""`valueFrom`: one piece of text from the environment, a file, or a key of a ConfigMap or Secret."""

from __future__ import annotations

from varsmith.core.sources.context import Context
from varsmith.core.sources.objects import read_named
from varsmith.core.sources.reading import Reading
from varsmith.language.formats.varfile import environment_value
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import read_document
from varsmith.model.manifest.sources import KeyRef, ValueFrom


def read_value(spec: ValueFrom, context: Context, namespace: str | None) -> Value:
    if spec.env is not None:
        if spec.env not in context.environ:
            raise failure("not-found", f"the environment variable {spec.env} is not set", spec.at())
        return environment_value(spec.env, context.environ[spec.env], spec.at().named(f"${spec.env}"))
    if spec.file is not None:
        path = spec.local_path(spec.file)
        document = context.once(("text", path), lambda: read_document(path, spec.at()))
        return Value(document.text, document.at(0, 0))
    reference = spec.secret_key_ref or spec.config_map_key_ref
    assert reference
    return read_key("Secret" if spec.secret_key_ref else "ConfigMap", reference, context, namespace)


def is_optional(spec: ValueFrom) -> bool:
    reference = spec.secret_key_ref or spec.config_map_key_ref
    return spec.optional or bool(reference and reference.optional)


def read_key(kind: str, reference: KeyRef, context: Context, namespace: str | None) -> Value:
    return pick(read_named(kind, reference.name, context, namespace, reference.at()), reference.key, reference.at())


def pick(reading: Reading, key: str, at: Location) -> Value:
    found = reading.values.get(key)
    if found is None:
        raise failure("not-found", f'{reading.label} has no key "{key}"', at, did_you_mean(key, reading.values))
    if isinstance(found, Problem):
        raise VarsmithError(found)
    return found


def read_token(spec: ValueFrom, context: Context, namespace: str | None) -> str:
    """A token that is missing is never the absence that an optional source forgives."""
    try:
        token = (read_value(spec, context, namespace).text or "").strip()
    except VarsmithError as cause:
        raise VarsmithError(*(problem._replace(code="token") for problem in cause.problems)) from None
    if not token:
        raise failure("token", "the token is empty", spec.at())
    return token
