"""Which functions each engine has, and the file that holds each. A file is loaded when one of them is first called."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from varsmith.language.functions.signature import Function

_SUBJECTS = {
    "addresses": "cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets",
    "conversions": "ephemeralasnull issensitive nonsensitive sensitive tobool tolist tomap tonumber toset tostring",
    "dates": "formatdate timeadd timecmp",
    "documents": "csvdecode jsondecode jsonencode",
    "encodings": (
        "base64decode base64encode base64gunzip base64gzip textdecodebase64 textencodebase64 urldecode urlencode"
    ),
    "files": (
        "abspath basename dirname file filebase64 filebase64sha256 filebase64sha512 fileexists filemd5 fileset"
        " filesha1 filesha256 filesha512 pathexpand"
    ),
    "formatting": "format formatlist",
    "hashes": "base64sha256 base64sha512 md5 rsadecrypt sha1 sha256 sha512 uuidv5",
    "lists": (
        "alltrue anytrue chunklist coalesce coalescelist compact concat contains distinct element flatten index length"
        " matchkeys one reverse slice sort"
    ),
    "maps": "keys lookup merge transpose values zipmap",
    "numeric": "abs ceil floor log max min parseint pow range signum sum",
    "patterns": "regex regexall replace",
    "rendering": "templatefile templatestring",
    "sets": "setintersection setproduct setsubtract setunion",
    "strings": (
        "chomp endswith indent join lower split startswith strcontains strrev substr title trim trimprefix trimspace"
        " trimsuffix upper"
    ),
    "yaml_documents": "yamldecode yamlencode",
}
_SUBJECT_OF = {name: subject for subject, names in _SUBJECTS.items() for name in names.split()}
_ONE_ENGINE = {"base64gunzip": "tofu", "cidrcontains": "tofu", "urldecode": "tofu", "convert": "terraform"}

IMPURE = frozenset({"bcrypt", "plantimestamp", "timestamp", "uuid"})
READ_FILES = frozenset({*(name for name in _SUBJECT_OF if name.startswith("file")), "templatefile", "templatestring"})
_ON_EXPRESSIONS = frozenset({"can", "convert", "try"})  # the interpreter's own, as they take unevaluated arguments


@cache
def function_names(engine: str) -> frozenset[str]:
    return frozenset(
        name for name in (*_SUBJECT_OF, *IMPURE, *_ON_EXPRESSIONS) if _ONE_ENGINE.get(name, engine) == engine
    )


@cache
def load(name: str) -> Function:
    """A function whose name is one of Python's own, such as `max`, is defined with an underscore after it."""
    members = vars(import_module(f"varsmith.language.functions.{_SUBJECT_OF[name]}"))
    found: Function = members.get(f"{name}_") or members[name]
    return found
