"""Schema: where values go."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Annotated, ClassVar, Literal, Self

from varsmith.language.places import Location
from varsmith.language.problems import Problem
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.manifest.base import Part
from varsmith.model.manifest.fields import doc

Organization = Annotated[str, doc("The organization.")]


class Policy(Part):
    """What may be touched in a workspace, variable set or Secret. Each field is inherited on its own."""

    on_drift_strategy: Annotated[
        Literal["tolerate", "reconcile", "ignore"] | None,
        doc("tolerate (default): revert edits to ours. reconcile: also delete nobody's. ignore: keep edits."),
    ] = None
    include: Annotated[list[str] | None, doc("Globs. Touch only names that match one.")] = None
    exclude: Annotated[list[str] | None, doc("Globs. Never touch names that match one.")] = None
    prune: Annotated[bool | None, doc("false: release a variable instead of deleting it.")] = None
    adopt: Annotated[bool | None, doc("Allow overwriting or deleting a sensitive variable that is nobody's.")] = None


class Capabilities(NamedTuple):
    """What the core may know of a kind of target. It never asks a kind's name."""

    is_shared: bool = False  # others write there too, so the ownership rule and `policy` apply
    marks_owner: bool = False  # what it holds names its owner, who can release it
    takes_module: bool = False  # it gets the module without its tfvars files, and no shell adds values later
    runs_module: bool = False  # it runs the module on values of its own too, which may outrank ours
    holds_state: bool = False  # the stack is applied there, and not on this machine
    feeds_remote_runs: bool = False  # a run in a remote workspace can see what it holds
    values_held_by: str = ""  # if it may hold a variable's value itself, its name in a message


class TargetSpec(Part):
    """The settings of one kind of target. A provider subclasses this in its own folder."""

    capabilities: ClassVar[Capabilities] = Capabilities()

    @classmethod
    def schema_name(cls) -> str:
        return cls.__name__.removesuffix("Spec") + "Target"

    def own_policy(self) -> Policy | None:
        return None

    def faults(self) -> Iterator[Problem]:
        """What is wrong with it, beyond its schema, as far as that is known without asking."""
        return iter(())

    def sole_place(self, waiting: Container[Value] = ()) -> str | None:
        """If only one stack may deliver there, the place in words. Equal words mean the same place.

        None if the place depends on one of the `waiting` templates.
        """
        return None

    def over(self, weaker: TargetSpec) -> Self | None:
        """If a weaker level's target is this same one, the two as one."""
        return None

    def environment_fault(self, name: str, text: str, where: Location) -> Problem | None:
        """Why it would refuse this entry of `variables`, as far as that is known without asking."""
        return None


class SharedSpec(TargetSpec):
    capabilities: ClassVar[Capabilities] = Capabilities(is_shared=True, marks_owner=True)
    policy: Policy | None = None

    def own_policy(self) -> Policy | None:
        return self.policy


class TargetEntry(Part):
    """An entry of `targets`, which is written as {KIND: SPEC, policy: POLICY}."""

    kind: str
    spec: TargetSpec
    policy: Policy | None = None

    @classmethod
    def schema_name(cls) -> str:
        return "Target"

    @property
    def capabilities(self) -> Capabilities:
        return self.spec.capabilities
