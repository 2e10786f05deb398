"""`valueFrom`: one piece of text from the environment, a file, or a key of a ConfigMap or Secret."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from varsmith.core.sources.objects import Objects
from varsmith.language.formats.varfile import environment_value
from varsmith.language.places import Document
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document

if TYPE_CHECKING:
    from varsmith.model.manifest.sources import ValueFrom


class Texts:
    def __init__(self, files: Files, environ: Mapping[str, str], objects: Objects) -> None:
        self._files, self._environ, self._objects = files, environ, objects
        self._documents: Cache[Path, Document] = Cache()

    def value(self, spec: ValueFrom, namespace: str | None) -> Value:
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
        try:
            token = (self.value(spec, namespace).text or "").strip()
        except VarsmithError as cause:
            raise VarsmithError(*(problem._replace(code="token") for problem in cause.problems)) from None
        if not token:
            raise failure("token", "the token is empty", spec.at())
        return token
