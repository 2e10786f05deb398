"""The engine's own arguments after `run ... --`."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence

from varsmith.language.problems import failure
from varsmith.language.tuples import NamedTuple

_TAKE_VALUES = frozenset(
    {"var", "var-file", "target", "target-file", "exclude", "exclude-file", "replace", "parallelism", "lock-timeout"}
    | {"generate-config-out", "deprecation", "invoke", "policies"}
)
_PARTIAL = frozenset({"target", "target-file", "exclude", "exclude-file", "refresh-only", "invoke"})
_FOR_APPLY_TOO = frozenset({"parallelism", "lock", "lock-timeout", "compact-warnings", "no-color", "concise"})
_REFUSED = {
    "out": "`run plan --out DIR` saves plans.",
    "destroy": "Use the goal `destroy`.",
    "auto-approve": "Put --auto-approve before the --.",
    "detailed-exitcode": "Put --detailed-exitcode before the --.",
    "chdir": "The stack's `module` chooses the folder.",
    **dict.fromkeys(("state", "state-out"), "The stack's `workspace` and `backendConfig` choose the state."),
}


class Option(NamedTuple):
    name: str
    value: str | None

    @property
    def word(self) -> str:
        return f"-{self.name}" if self.value is None else f"-{self.name}={self.value}"


class EngineOptions(NamedTuple):
    options: Sequence[Option] = ()
    values: Sequence[tuple[str, str]] = ()  # -var and -var-file, which are ours to rank and to mask

    @property
    def partial(self) -> list[str]:
        """The flags that make the run less than the whole of a version."""
        return sorted({f"-{each.name}" for each in self.options if each.name in _PARTIAL})

    def added_to(self, environ: Mapping[str, str]) -> dict[str, str]:
        """Through the environment, so that they reach a script's bare `tofu plan` too."""
        for_apply = [each for each in self.options if each.name in _FOR_APPLY_TOO]
        result = dict(environ)
        for name, options in (("TF_CLI_ARGS_plan", self.options), ("TF_CLI_ARGS_apply", for_apply)):
            if options:
                result[name] = f"{environ.get(name, '')} {shlex.join(each.word for each in options)}".strip()
        return result


def read_options(words: Sequence[str]) -> EngineOptions:
    options, values = [], []
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):  # it is not quoted, since it may be half of a secret
            raise failure("usage", "each of the engine's arguments after -- must be a flag, such as -target=ADDRESS")
        name, equals, given = word.lstrip("-").partition("=")
        if name in _REFUSED:
            raise failure("usage", f"-{name} cannot be passed to the engine", hint=_REFUSED[name])
        value = given if equals else None
        if value is None and name in _TAKE_VALUES and (value := next(remaining, None)) is None:
            raise failure("usage", f"-{name} needs a value")
        if name in ("var", "var-file"):
            values.append((f"-{name}", value or ""))
        else:
            options.append(Option(name, value))
    return EngineOptions(options, values)
