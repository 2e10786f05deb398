"""A backend block that a resource held, as `backendConfig`."""

from __future__ import annotations

from varsmith.language.problems import VarsmithError
from varsmith.model.module.loading import load_inline_module
from varsmith.providers.common.importing.draft import Draft

# These say where the state is. Any other setting might be a credential.
_PLACES = {
    *("secret_suffix", "namespace", "in_cluster_config"),
    *("bucket", "key", "region", "prefix", "workspace_key_prefix", "dynamodb_table", "use_lockfile", "encrypt"),
    *("resource_group_name", "storage_account_name", "container_name", "schema_name", "path"),
}


def carry_backend(text: str, draft: Draft, engine: str) -> None:
    try:
        backend = load_inline_module({"backend.tf": text}, engine, "the backend", draft.where).backend
    except VarsmithError:
        backend = None
    if backend is None:
        draft.note("The resource's backend block cannot be read. Put it in the module.")
    elif backend.remote or backend.kind == "local":
        draft.note(f'A job cannot use the "{backend.kind}" backend. For HCP Terraform, use a workspace target instead.')
    else:
        draft.spec["backendConfig"] = {name: value for name, value in backend.settings.items() if name in _PLACES}
        require_backend(backend.kind, draft)
        if rest := sorted(set(backend.settings) - _PLACES):
            draft.note(f"These backend settings are not copied, as they might be credentials: {', '.join(rest)}.")


def require_backend(kind: str, draft: Draft) -> None:
    """The operators put their block into the module. A job does that only for `kubernetes`, where there is none."""
    declared = draft.module.backend.kind if draft.module and draft.module.backend else "kubernetes"
    if draft.module is None or declared != kind:
        otherwise = ", or no backend at all" if kind == "kubernetes" else ""
        draft.note(f'For backendConfig to find the state, the module must declare backend "{kind}" {{}}{otherwise}.')
