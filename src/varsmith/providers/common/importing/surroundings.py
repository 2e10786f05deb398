"""What a resource's import may need besides the resource."""

from __future__ import annotations

from varsmith.language.tuples import NamedTuple
from varsmith.providers.common.importing.fields import Fields


class ImportSettings(NamedTuple):
    engine: str
    address: str | None  # of HCP Terraform or Terraform Enterprise
    repositories: dict[tuple[str, str], Fields]  # the specs of the input's GitRepositories, by namespace and name
    resource_name: str = ""  # which the stack's may differ from
