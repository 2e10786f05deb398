"""Which of a backend's settings say where its state is."""

from __future__ import annotations

from varsmith.language.values.value import Value
from varsmith.model.module.model import Backend, with_workspaces_flattened

# Without these a backend finds no state, or a default one that is likely another's. None of them is a credential.
PLACES = {
    "azurerm": ("storage_account_name", "container_name", "key"),
    "cloud": ("organization", "workspaces.name"),
    "consul": ("path",),
    "cos": ("bucket", "prefix"),
    "gcs": ("bucket", "prefix"),
    "kubernetes": ("secret_suffix",),
    "local": ("path",),
    "oci": ("bucket", "key"),
    "oss": ("bucket", "key"),
    "pg": ("schema_name",),
    "remote": ("organization", "workspaces.name"),
    "s3": ("bucket", "key"),
}


def describe_state(backend: Backend | None, config: dict[str, Value], workspace: str | None) -> str:
    """Such as `s3 states/prod/app.tfstate`. A `?` stands for a setting that is given elsewhere."""
    kind = backend.kind if backend else "local"
    settings = with_workspaces_flattened({**(backend.settings if backend else {}), **config})
    if kind == "local":
        settings = {"path": Value("terraform.tfstate")} | settings
    parts = [settings[name].masked().text or "?" if name in settings else "?" for name in PLACES.get(kind, ())]
    place = f"{kind} {'/'.join(parts)}".rstrip()
    return f"{place}, workspace {workspace}" if workspace else place
