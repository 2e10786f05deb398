"""`valueFrom`: one value from the environment, a file, a key of a ConfigMap or Secret, or any source."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from threading import get_ident
from typing import TYPE_CHECKING

from varsmith.core.sources.objects import Objects
from varsmith.core.sources.reading import Reading
from varsmith.language.formats.varfile import environment_value
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document

if TYPE_CHECKING:
    from varsmith.model.manifest.sources import SourceSpec, ValueFrom


class Texts:
    def __init__(
        self,
        files: Files,
        environ: Mapping[str, str],
        objects: Objects,
        read: Callable[[SourceSpec, str | None], Reading],
    ) -> None:
        self._files, self._environ, self._objects, self._read = files, environ, objects, read
        self._tokens_being_read: set[tuple[int, ValueFrom]] = set()  # each with its thread
        self._documents: Cache[Path, Document] = Cache()

    def value(self, spec: ValueFrom, namespace: str | None) -> Value:
        if spec.source is not None:
            return one_value(self._read(spec.source, namespace), spec)
        if spec.env is not None:
            if spec.env not in self._environ:
                raise failure("not-found", f"the environment variable {spec.env} is not set", spec.at())
            return environment_value(spec.env, self._environ[spec.env], spec.at().named(f"${spec.env}"))
        if spec.file is not None:
            path = spec.local_path(spec.file)
            document = self._documents.get(path, lambda: read_document(self._files, path, spec.at()))
            return Value(document.text, document.at(0, 0))
        reference = spec.secret_key_ref or spec.config_map_key_ref
        assert reference
        return self._objects.key("Secret" if spec.secret_key_ref else "ConfigMap", reference, namespace)

    def token(self, spec: ValueFrom, namespace: str | None) -> str:
        """A token that is missing is never the absence that an optional source forgives."""
        asked = (get_ident(), spec)
        if asked in self._tokens_being_read:  # as from the outputs of a state that takes this very token to open
            raise failure("token", "this token is needed to read its own source", spec.at())
        self._tokens_being_read.add(asked)
        try:
            token = str(as_text(self.value(spec, namespace), "a token", spec.at()).data).strip()
        except VarsmithError as cause:
            raise VarsmithError(*(problem._replace(code="token") for problem in cause.problems)) from None
        finally:
            self._tokens_being_read.remove(asked)
        if not token:
            raise failure("token", "the token is empty", spec.at())
        return token


def one_value(reading: Reading, spec: ValueFrom) -> Value:
    """The part of its source that `key` names. Without one it is the source's text, or else a map of its keys."""
    from varsmith.core.sources.keys import pick_part, read_selector, structure_of  # spares a plain folder

    assert spec.source
    sensitive, whole = spec.source.sensitive, reading.whole
    if spec.key is None:
        if whole is None:
            values = {key: reading.pick(key, spec.at()) for key in reading.values}
            is_all_secret = bool(values) and all(value.sensitive for value in values.values())
            whole = Value(values, Location(label=reading.label), sensitive=is_all_secret)
        return whole.as_sensitive(sensitive)
    reading.require_keys(spec.at("key"))
    choice = read_selector(spec.key, reading.values)
    if choice.key not in reading.values and whole and whole in reading.values.values() and isinstance(whole.data, str):
        # A source of one key, such as a parameter: the path may start within that.
        inner = structure_of(whole.data, whole.where)
        if inner and isinstance(inner.data, dict):
            reading, sensitive = reading._replace(values=inner.data), sensitive or whole.sensitive
            choice = read_selector(spec.key, reading.values)
    return pick_part(reading, choice, spec.at("key"), sensitive=sensitive)


def as_text(value: Value, what: str, at: Location) -> Value:
    if value.text is None:
        raise failure("source", f"{what} must be text, not {value.noun}", at, "Choose a part of it with `key`.")
    return Value(value.text, value.where, sensitive=value.sensitive)
