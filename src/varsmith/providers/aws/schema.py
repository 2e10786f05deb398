"""Schema: the AwsSecret and AwsParameters sources."""

from __future__ import annotations

from typing import Annotated, ClassVar

from varsmith.model.manifest.fields import doc
from varsmith.model.manifest.sources import NameRef
from varsmith.providers.common.cloud.schema import CloudSource

_Region = Annotated[str, doc("The region. Default: the ARN's, else the login's.", r"^[a-z0-9]+(-[a-z0-9]+)+$")]
_Role = Annotated[
    str, doc("The ARN of a role to assume for the read.", r"^arn:[-a-z]+:iam::[0-9]{12}:role/[-\w+=,.@/]+$")
]
_Name = Annotated[str, doc("A name or an ARN.", r"^[-\w/+=.@:!]{1,2048}$")]


class AwsSource(CloudSource):
    credentials_from: Annotated[
        NameRef | None, doc("A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. The operator needs one.")
    ] = None
    region: _Region | None = None
    role_arn: _Role | None = None


class AwsSecretSource(AwsSource, tag="AwsSecret"):
    """A secret in AWS Secrets Manager."""

    name: _Name
    version: Annotated[str, doc("A version's id or stage. Default: AWSCURRENT.", r"^\S{1,256}$")] | None = None

    @property
    def label(self) -> str:
        return f"AWS secret {self.name}" + (f", version {self.version}" if self.version else "")


class AwsParametersSource(AwsSource, tag="AwsParameters"):
    """One parameter of AWS Systems Manager, or all below a path."""

    one_of: ClassVar = ("path", "name")
    path: Annotated[str, doc("In place of name: all below this /path.", r"^/[-\w./]{0,2047}$")] | None = None
    name: _Name | None = None

    @property
    def label(self) -> str:
        return f"AWS parameter {self.name}" if self.name else f"AWS parameter path {self.path}"
