"""What of an evaluation goes into a version."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.modules import folder_module
from varsmith.core.stacks.advice import project_value_files
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.session import Session
from varsmith.core.versions.content import Content, Item
from varsmith.core.versions.records import Route
from varsmith.fronts.wiring.storage import is_service
from varsmith.language.places import real_path
from varsmith.language.problems import VarsmithError
from varsmith.model.module.content import ModuleFile, digest_files, module_files
from varsmith.model.module.model import Module


def content_of(evaluation: Evaluation, session: Session) -> Content:
    """`evaluation` must have been made without the shell and flags."""
    module = evaluation.module
    targets = evaluation.stack.spec.targets if evaluation.stack else []
    routes: list[Route] = ["manifest", "variables"]
    if any(target.coder or target.job for target in targets):
        routes.append("module-file")  # those get the module without its tfvars files
    values = {}
    for name, resolved in evaluation.local.items():
        winner = resolved.winner
        if winner and resolved.value is not None and winner.tier in routes:
            described = (offer.description for offer in reversed(resolved.offers) if offer.description)
            description = next(described, resolved.variable.description)
            route = routes[routes.index(winner.tier)]
            values[name] = Item(resolved.value, resolved.sensitive, origin_of(winner), description, route)
    env = {name: Item(o.value, evaluation.is_secret(o), origin_of(o)) for name, o in evaluation.environment.items()}
    if module is None:
        return Content(values, env)
    digest, files = session.once(("digest", module), lambda: digest_files(_with_children(module, session)))
    return Content(values, env, digest, module.checkout.commit if module.checkout else None, files)


def origin_of(offer: Offer) -> str:
    return f"{offer.holder}, {offer.value.where}"


def files_of(module: Module, session: Session) -> list[ModuleFile]:
    def read() -> list[ModuleFile]:
        address = session.store_address
        store = {
            real_path(Path(address.removeprefix("sqlite:///") + suffix))
            for suffix in ("", "-journal", ".locks")
            if address and not is_service(address)
        }
        return module_files(module, project_value_files(session) | store)

    return session.once(("files", module), read)


def _with_children(module: Module, session: Session) -> list[ModuleFile]:
    """Its files, and those of the local modules that it calls, wherever they lie: a change there changes what runs."""
    files = list(files_of(module, session))
    seen, pending = {module}, [module]
    while module.folder and pending:
        parent = pending.pop()
        for source in parent.children:
            folder = real_path((parent.folder or module.folder) / source)
            if module.checkout and not folder.is_relative_to(module.checkout.root):
                continue
            try:
                child = folder_module(folder, session)
            except VarsmithError:
                continue  # the engine will say so, and the variables do not depend on it
            if child not in seen:
                seen.add(child)
                pending.append(child)
                if not folder.is_relative_to(module.folder):
                    files += [file._replace(name=f"{source}/{file.name}") for file in files_of(child, session)]
    return files
