"""The File source."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.sources.context import Context
from varsmith.core.sources.reading import Reading
from varsmith.language.formats.generated import read_header
from varsmith.language.formats.varfile import is_dotenv, read_source_file, source_form
from varsmith.language.places import Document, real_path
from varsmith.language.problems import failure
from varsmith.language.values.value import Value
from varsmith.model.files.writing import read_document
from varsmith.model.manifest.sources import FileSource


def read(source: FileSource, context: Context, namespace: str | None) -> Reading:
    path = source.local_path(source.path)

    def load() -> Reading:
        document = read_document(path, source.at("path"), source_form(path.name))
        if read_header(document.text):
            raise failure("source", f"{document.name} is Varsmith's own output, and no source", source.at("path"))
        return parse(document, path.name, document.name)

    return context.once(("File", real_path(path)), load)


def parse(document: Document, filename: str, label: str) -> Reading:
    # A heredoc would keep its CRLFs, and so differ between a Windows checkout and any other.
    values = read_source_file(Document(document.text.replace("\r\n", "\n"), document.path, document.inside), filename)
    return dotenv_reading(label, values) if is_dotenv(filename.lower()) else Reading(label, values)


def dotenv_reading(label: str, values: Mapping[str, Value]) -> Reading:
    """In a .env file, TF_VAR_region means region, and beats a bare region."""
    bare = {name: value for name, value in values.items() if not name.startswith("TF_VAR_")}
    prefixed = {name.removeprefix("TF_VAR_"): value for name, value in values.items() if name not in bare}
    return Reading(label, bare | prefixed, text=True)
