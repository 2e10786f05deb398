"""The shapes that Coder's replies must have."""

from datetime import datetime
from typing import Annotated, NotRequired, TypedDict

from msgspec import Meta, Struct

Id = Annotated[str, Meta(pattern=r"\A[-0-9A-Za-z]+\Z")]  # it goes into paths


class Organization(TypedDict):
    id: Id


class Template(TypedDict):
    id: Id
    active_version_id: Id


class Job(TypedDict):
    status: str
    error: NotRequired[str | None]
    tags: NotRequired[dict[str, str] | None]


class Provisioners(TypedDict):
    available: NotRequired[int]


class Version(TypedDict):
    id: Id
    name: str
    message: NotRequired[str | None]
    job: Job
    created_at: Annotated[datetime, Meta(tz=True)]
    archived: NotRequired[bool]
    matched_provisioners: NotRequired[Provisioners | None]


class Variable(TypedDict):
    name: str
    value: str
    sensitive: NotRequired[bool]


class LogLine(TypedDict):
    id: int
    stage: NotRequired[str]
    output: NotRequired[str]


class Upload(TypedDict):
    hash: Id


class Acknowledgement(TypedDict):
    message: str


class Validation(Struct):
    field: str = ""
    detail: str = ""


class Refusal(Struct):
    message: str = ""
    detail: str = ""
    validations: list[Validation] | None = None
