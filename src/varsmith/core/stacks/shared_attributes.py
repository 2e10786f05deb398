"""An attribute in a file that several modules take is unknown only if none of them declares it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from varsmith.core.resolution.offers import Offer
from varsmith.core.sources.modules import Modules
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.core.stacks.file_keys import Taker, takers_by_file
from varsmith.language.places import Location
from varsmith.language.problems import VarsmithError
from varsmith.language.values.convert import Finding, convert
from varsmith.language.values.types import ANY, Type
from varsmith.model.cache import Cache
from varsmith.model.manifest.project import Project
from varsmith.model.module.model import Module


class SharedAttributes:
    def __init__(self, project: Project, modules: Modules) -> None:
        self._project, self._modules = project, modules
        self._takers: Cache[None, dict[Path, list[Taker]]] = Cache()
        self._modules_by_file: Cache[Path, list[Module]] = Cache()

    def excused(self, evaluation: Evaluation) -> Evaluation:
        """Without the findings about attributes that are there for another module."""
        places = {
            place
            for resolved in evaluation.local.values()
            if resolved.problems
            for offer in resolved.winners
            for place in self._kept_by_others(offer, resolved.variable.type or ANY)
        }
        idle = {each for each in evaluation.problems if each.code == "unknown-attribute" and each.location in places}
        return evaluation._replace(problems=tuple(each for each in evaluation.problems if each not in idle))

    def _kept_by_others(self, offer: Offer, own: Type) -> Iterator[Location]:
        unknown = _dropped(offer, own)
        if not unknown or offer.file_key is None or offer.asked_for:
            return
        file, _ = offer.file_key
        for module in self._modules_by_file.get(file, partial(self._modules_taking, file)):
            variable = module.variables.get(offer.name)
            dropped = _dropped(offer, variable.type or ANY) if variable else None
            if dropped is None:
                continue
            for finding in unknown:
                if not any(finding.path[: len(other.path)] == other.path for other in dropped):
                    yield finding.value.key or finding.value.where

    def _modules_taking(self, file: Path) -> list[Module]:
        """Those that take all of it. One that cannot be read excuses nothing."""
        found: dict[Module | None, None] = {}
        for taker in self._takers.get(None, partial(takers_by_file, self._project)).get(file, ()):
            if taker.source.vars_keys is None:
                with suppress(VarsmithError):
                    found[self._modules.of_stack(taker.stack)] = None
        return [module for module in found if module]


def _dropped(offer: Offer, declared: Type) -> list[Finding] | None:
    """The attributes that the type lacks. None if the offer does not fit it at all."""
    try:
        value, findings = convert(offer.decoded(declared), declared)
    except VarsmithError:
        return None
    return None if value is None else [each for each in findings if each.kind == "unknown-attribute"]
