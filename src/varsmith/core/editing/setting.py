"""`set`: the places where a value could go are tried in turn, and the first that does just what was asked is taken."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from varsmith.core.editing.assignments import Assignment, assigned, patched, spelt_like, written_value
from varsmith.core.editing.own_layer import with_own_layer
from varsmith.core.editing.owners import Belongings, Owner
from varsmith.core.editing.places import is_written
from varsmith.core.editing.proposal import Proposal, note, propose
from varsmith.core.editing.remarks import for_everyone, kept_by_others, nowhere_to_write, shadowed, would_spread
from varsmith.core.editing.trial import Trial
from varsmith.core.resolution.offers import Offer, Tier
from varsmith.core.resolution.variable import winners_of
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.language.problems import Problem, VarsmithError, did_you_mean, failure
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.convert import convert
from varsmith.language.values.types import ANY
from varsmith.language.values.value import Value
from varsmith.model.edits.draft import Draft
from varsmith.model.edits.entries import Entries
from varsmith.model.edits.holders import Holder, VarFile


class _Way(NamedTuple):
    holder: Holder
    make: Callable[[], Draft]
    remark: Problem | None = None


def set_values(start: Trial, owner: Owner, assignments: Sequence[Assignment]) -> Proposal:
    by_name: dict[str, list[Assignment]] = {}
    for assignment in assignments:
        by_name.setdefault(assignment.address.name, []).append(assignment)
    trial, notes = start, list[Problem]()
    for name, parts in by_name.items():
        trial, remarks = _Setting(trial, owner, name, parts).made()
        notes += remarks
    return propose(start, trial, notes, assigned=by_name)


def taking_it(evaluations: Sequence[Evaluation], name: str) -> list[Evaluation]:
    """Those that have a use for the name. Raises if there are none."""
    takers = [each for each in evaluations if name in each.local]
    takers = takers or [each for each in evaluations if each.module is None or name in each.read_by_templates]
    if not takers:
        who = f"the module of {evaluations[0].title} declares no" if len(evaluations) == 1 else "no module declares a"
        known = {declared for each in evaluations for declared in each.local}
        raise failure("undeclared", f'{who} variable "{name}"', hint=did_you_mean(name, known))
    return takers


def is_secret(evaluations: Sequence[Evaluation], name: str) -> bool:
    return any(
        each.local[name].sensitive if name in each.local else any(o.sensitive for o in each.offers if o.name == name)
        for each in evaluations
    )


class _Setting:
    """Of one variable."""

    def __init__(self, trial: Trial, owner: Owner, name: str, assignments: Sequence[Assignment]) -> None:
        self._trial, self._owner, self._name = trial, owner, name
        evaluations = trial.whole(owner.stacks)
        self._evaluation = evaluation = taking_it(evaluations, name)[0]
        self._stack = evaluation.stack or owner.stacks[0]
        self._type = evaluation.local[name].variable.type if name in evaluation.local else None
        self._chain = owner.chain(evaluation, name)
        self._own = Belongings(trial, owner, evaluation)
        self._is_secret = is_secret(evaluations, name)
        self._paths = [each.address.path for each in assignments]
        self._is_partial = all(self._paths)
        try:
            old = written_value(self._chain, self._type)
        except VarsmithError:
            if self._is_partial:
                raise
            old = None
        if old and old.holds_unknown and self._is_partial:
            raise failure("unknown-value", f'"{name}" is not known yet, so a part of it cannot be set')
        self._wanted = assigned(old, assignments, self._type)
        # Written out whole, a template's result would stop following its inputs.
        self._would_freeze = self._is_partial and any(offer.template for offer in winners_of(self._chain))

    def made(self) -> tuple[Trial, list[Problem]]:
        refusal = None
        for way in self._ways():
            if self._is_secret and not way.holder.is_encrypted:
                continue
            later = self._trial.with_draft(way.make())
            refusal = self._objection(later, way.holder)
            if refusal is None:
                return later, [*filter(None, [way.remark]), *self._remarks(later)]
        winner = self._chain[-1] if self._chain else None
        raise refusal or nowhere_to_write(self._owner, self._name, winner, self._is_secret, self._would_freeze)

    def _ways(self) -> Iterator[_Way]:
        yield from self._in_place()
        if self._owner.edits_shared:
            return
        draft, name = self._trial.draft, self._name
        has_entries = self._owner.is_layer or is_written(self._stack)
        inherits = self._is_partial and any(offer.tier is not Tier.DEFAULT for offer in self._chain)
        if inherits and has_entries:  # only an entry can add one key, and leave the others to follow their layers
            yield from self._in_entries()
        for source, holder in self._own.sources():
            value = patched(None, self._wanted, self._paths) if source.merge else self._wanted
            if self._takes_new_keys(holder, source.sensitive) and (source.merge or not self._would_freeze):
                yield _Way(holder, partial(holder.put, draft, name, value))
        if not (inherits and has_entries):
            yield from self._in_entries()
        if self._stack.discovered:  # it has no manifest to hold an override
            shared = [holder for _, holder in self._own.sources(shared=True)]
            for holder in [*shared[:1], *filter(None, [self._own.module_file()])]:
                yield _Way(holder, partial(holder.put, draft, name, self._wanted))
        elif not has_entries and not self._is_secret and not self._own.entries():
            draft, entries = with_own_layer(draft, self._trial.project, self._stack)
            yield from self._as_entry(entries, draft)

    def _in_place(self) -> Iterator[_Way]:
        """The strongest place of its own that gives the variable already."""
        for offer in reversed(self._chain):
            slot = self._own.slot(offer)
            if slot is None:
                if self._owner.edits_shared:
                    return
                continue
            if self._would_freeze and (offer.template or not offer.merge):
                return
            holder, draft, value = slot.holder, self._trial.draft, self._in_place_of(offer)
            yield _Way(holder, partial(holder.put, draft, slot.key, value))
            if offer.merge and isinstance(holder, Entries) and not self._is_partial:
                hint = f"`set {self._stack.title} {self._name}.KEY=VALUE` changes one key, and keeps the merge."
                remark = note("edit", f'"{self._name}" no longer merges into the weaker values', hint)
                yield _Way(holder, partial(holder.put, draft, slot.key, value, {"merge": False}), remark)
            return

    def _in_place_of(self, offer: Offer) -> Value:
        try:
            old = None if offer.template else offer.decoded(self._type)
        except VarsmithError:
            return self._wanted
        value = patched(old, self._wanted, self._paths) if offer in winners_of(self._chain) else self._wanted
        return spelt_like(old, value, self._type)

    def _in_entries(self) -> Iterator[_Way]:
        for entries in self._own.entries():
            yield from self._as_entry(entries, self._trial.draft)

    def _as_entry(self, entries: Entries, draft: Draft) -> Iterator[_Way]:
        exists = entries.has(draft, self._name)
        merges = self._is_partial and isinstance(self._wanted.data, dict) and not exists
        merges = merges and bool(self._chain or self._owner.is_layer)
        if self._would_freeze and not merges:
            return
        value = patched(None, self._wanted, self._paths) if merges else self._wanted
        for flags in ({}, {"override": True}):
            yield _Way(entries, partial(entries.put, draft, self._name, value, {"merge": merges} | flags))

    def _takes_new_keys(self, holder: Holder, is_sensitive: bool) -> bool:
        """A file for secrets takes only those, and one that git ignores would keep the change from the team."""
        if self._is_secret:
            return True
        files = self._trial.draft.files()
        is_there = files.is_file(holder.path) or not is_written(self._stack)
        return isinstance(holder, VarFile) and is_there and not is_sensitive and not files.is_ignored(holder.path)

    def _objection(self, later: Trial, holder: Holder) -> VarsmithError | None:
        name, owner = self._name, self._owner
        (evaluation,) = later.whole([self._stack])
        chain = owner.chain(evaluation, name)
        slots = (later.places.slot(offer, evaluation) for offer in winners_of(chain))
        if not any(slot and slot.holder.path == holder.path for slot in slots) or not self._gives_wanted(chain):
            return shadowed(owner, name, chain)
        changes = self._trial.changes_in(later)
        if not holder.is_encrypted and any(each.is_sensitive for each in changes if each.name == name):
            return nowhere_to_write(owner, name, chain[-1], is_secret=True, is_computed=False)  # to another reader
        if strays := owner.strays(changes, name):
            return would_spread(owner, name, holder, strays)
        if owner.is_layer and not any(self._counts_in(each) for each in later.evaluate(owner.stacks)):
            return shadowed(owner, name, evaluation.local[name].offers)
        return None

    def _gives_wanted(self, chain: Sequence[Offer]) -> bool:
        """A value of the wrong type passes here, so that `check` can say what is wrong with it."""
        try:
            given = written_value(chain, self._type) or Value(None)
        except VarsmithError:
            return False
        wanted, got = (convert(each, self._type or ANY)[0] for each in (self._wanted, given))
        if wanted is None or got is None:
            return wanted is None and (got is None or given.same(self._wanted))
        return got.same(wanted)

    def _counts_in(self, evaluation: Evaluation) -> bool:
        """Whether the layer's value at the paths reaches this stack."""
        resolved = evaluation.local.get(self._name)
        if resolved is None:
            return self._name not in self._evaluation.local
        for offer in reversed(resolved.offers):
            if self._owner.gives(offer):
                return True
            hides = self._is_partial and all(offer.value.find(path) for path in self._paths)
            if hides or not (offer.merge or offer.template):
                return False
        return False

    def _remarks(self, later: Trial) -> Iterator[Problem]:
        if self._owner.is_layer:
            takers = [each for each in later.evaluate(self._owner.stacks) if self._name in each.local]
            yield from kept_by_others(self._name, [each for each in takers if not self._counts_in(each)])
        elif self._chain and not self._owner.edits_shared and not self._own.slot(self._chain[-1]):
            slot = self._trial.places.slot(self._chain[-1], self._evaluation)
            yield from for_everyone(self._stack, self._chain[-1], self._evaluation, slot)
