"""A file of values, in any format that we read, as a reading."""

from __future__ import annotations

from collections.abc import Mapping

from varsmith.core.sources.reading import Reading
from varsmith.language.formats.varfile import is_dotenv, read_source_file
from varsmith.language.places import Document
from varsmith.language.values.value import Value


def file_reading(document: Document, filename: str, label: str) -> Reading:
    # A heredoc would keep its CRLFs, and so differ between a Windows checkout and any other.
    values = read_source_file(Document(document.text.replace("\r\n", "\n"), document.path, document.inside), filename)
    reading = dotenv_reading(label, values) if is_dotenv(filename.lower()) else Reading(label, values)
    return reading._replace(whole=Value(document.text, document.at(0, 0)))


def dotenv_reading(label: str, values: Mapping[str, Value]) -> Reading:
    """In a .env file, TF_VAR_region means region, and beats a bare region."""
    bare = {name: value for name, value in values.items() if not name.startswith("TF_VAR_")}
    prefixed = {name.removeprefix("TF_VAR_"): value for name, value in values.items() if name not in bare}
    return Reading(label, bare | prefixed, text=True)
