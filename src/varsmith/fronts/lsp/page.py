"""An open file, with what its parts stand for: which variable each names, and for which stacks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from varsmith.core.stacks.engine_inputs import PREFIX
from varsmith.core.stacks.evaluation import Evaluation
from varsmith.fronts.lsp.analysis import Analysis, is_config
from varsmith.fronts.lsp.outline import KeyPath, Role, Syntax, Token, bracket_tokens, dotenv_tokens
from varsmith.fronts.lsp.text import Text
from varsmith.fronts.lsp.workspace import is_manifest
from varsmith.fronts.lsp.yaml_outline import yaml_tokens
from varsmith.language.formats.varfile import is_dotenv
from varsmith.language.places import real_path
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import ANY, Type
from varsmith.model.manifest.references import object_references
from varsmith.model.module.model import Module, Variable

_IN_CONFIG = re.compile(r'\bvariable\s+"?([\w-]+)|\bvar\.([\w-]+)')
_IN_TEMPLATE = re.compile(r"(?<![\w.])(var|local)\.([\w-]+)")


class Mention(NamedTuple):
    """A place in the text that stands for a variable, or for a part of one."""

    path: KeyPath  # the variable's name comes first
    is_name: bool  # the last step of the path is written here, and not its value
    start: int
    end: int
    evaluations: Sequence[Evaluation]  # of the stacks that read this place
    is_local: bool = False  # it is one of the manifests' `locals`

    @property
    def name(self) -> str:
        return str(self.path[0])


def modules_of(evaluations: Sequence[Evaluation]) -> list[Module]:
    return list(dict.fromkeys(each.module for each in evaluations if each.module))


def declarations(evaluations: Sequence[Evaluation], name: str) -> list[Variable]:
    return [module.variables[name] for module in modules_of(evaluations) if name in module.variables]


def type_at(variable: Variable, steps: KeyPath) -> Type | None:
    found: Type | None = variable.type or ANY
    for step in steps:
        found = found and found.part(step)
    return found


class Page:
    def __init__(self, text: Text, analyses: Sequence[Analysis], content: str | None = None) -> None:
        """`content` stands in for the text's own."""
        self.text, self.analyses = text, analyses
        self.content = text.content if content is None else content
        self.is_manifest = is_manifest(text.path)
        self.syntax = _syntax_of(text.path.name.lower())

    @cached_property
    def tokens(self) -> list[Token]:
        if is_config(self.text.path):
            return []
        if self.syntax is Syntax.DOTENV:
            return list(dotenv_tokens(self.content))
        if self.syntax is Syntax.YAML:
            return list(yaml_tokens(self.content))
        return list(bracket_tokens(self.content, self.syntax))

    @cached_property
    def scalars(self) -> dict[KeyPath, str]:
        return {token.path: token.text for token in self.tokens if token.role is not Role.KEY}

    @cached_property
    def all_evaluations(self) -> list[Evaluation]:
        return [each.evaluation for analysis in self.analyses for each in analysis.checked]

    def token_at(self, offset: int) -> Token | None:
        return next((token for token in self.tokens if token.start <= offset <= token.end), None)

    def keys_in(self, path: KeyPath) -> set[str]:
        return {token.text for token in self.tokens if token.role is Role.KEY and token.path[:-1] == path}

    def mention_at(self, offset: int) -> Mention | None:
        if is_config(self.text.path):
            return self._in_config(offset)
        token = self.token_at(offset)
        return token and (self._in_template(token, offset) or self.mention_of(token))

    def mention_of(self, token: Token) -> Mention | None:
        if self.is_manifest:
            path, is_name = self._manifest_path(token)
        else:
            path, is_name = token.path[1:] if self.syntax is Syntax.YAML else token.path, token.role is Role.KEY
        if not path:
            return None
        evaluations = self.evaluations_at(token)
        return Mention((self._variable_for(path[0], evaluations), *path[1:]), is_name, *token[2:4], evaluations)

    def spec_path(self, token: Token) -> KeyPath:
        """The path within a layer's or a stack's spec, or within a set's template. Empty elsewhere."""
        if token.path[1:3] == ("spec", "template"):
            return token.path[3:]
        return token.path[2:] if token.path[1:2] == ("spec",) else ()

    def takes_templates(self, token: Token) -> bool:
        path = self.spec_path(token) if self.is_manifest else ()
        is_literal = path[:1] in (("values",), ("taskOptions",)) or ("value" in path and path[0] != "computed")
        return bool(path) and not is_literal

    def evaluations_at(self, token: Token) -> list[Evaluation]:
        """Those of the stacks that read it."""
        if not self.is_manifest:
            return self._of_readers()
        document = token.path[:1]
        kind = self.scalars.get((*document, "kind"), "")
        name = self.scalars.get((*document, "metadata", "name"), "")
        every = self.all_evaluations
        if kind == "VarLayer":
            taking = [each for each in every if any(level.is_layer and level.name == name for level in each.levels)]
            return taking or every
        if kind in ("ConfigMap", "Secret"):
            specs = {level.spec for each in every for level in each.levels}
            naming = {spec for spec in specs if (kind, name) in object_references(spec)}
            return [each for each in every if any(level.spec in naming for level in each.levels)]
        return self._written_in(document, name if kind == "VarStack" else None) or self._with_module_of(document)

    def _of_readers(self) -> list[Evaluation]:
        return [each.evaluation for analysis in self.analyses for each in analysis.reading(self.text.path)]

    def _written_in(self, document: KeyPath, name: str | None) -> list[Evaluation]:
        """The stack of this name, or with none, those that the document generates."""
        tokens = [token for token in self.tokens if token.path[:1] == document]
        places = [
            (each, each.stack.spec.at())
            for each in self.all_evaluations
            if each.stack and name in (None, each.stack.name)
        ]
        here = {where for _, where in places if where.document and where.document.path == self.text.path}
        if name is None:
            here = {where for where in here if tokens[0].start <= self.text.span(where)[0] <= tokens[-1].end}
        return [each for each, where in places if where in here]

    def _with_module_of(self, document: KeyPath) -> list[Evaluation]:
        """A stack that has never been whole borrows the variables of one with the same module."""
        written = self.scalars.get((*document, "spec", "module", "path"), "").replace("\0", "")
        folder = real_path(self.text.path.parent / written)
        return [each for each in self.all_evaluations if written and each.module and each.module.folder == folder][:1]

    def _manifest_path(self, token: Token) -> tuple[KeyPath, bool]:
        is_key = token.role is Role.KEY
        if token.path[1:2] in (("data",), ("stringData",)):
            return token.path[2:], is_key
        match spec_path := self.spec_path(token):
            case ("values" | "computed", *_):
                return spec_path[1:], is_key
            case ("vars", int(), "name") if not is_key:
                return (token.text,), True
            case ("vars", int(), "value" | "computed", *steps) if steps or not is_key:
                entry = token.path[: len(token.path) - len(steps) - 1]
                return (self.scalars.get((*entry, "name"), ""), *steps), is_key
            case ("variables", int(), "env", int(), "name") if token.text.startswith(PREFIX):
                return (token.text.removeprefix(PREFIX),), True
        return (), False

    def _variable_for(self, key: object, evaluations: Sequence[Evaluation]) -> str:
        """`varsKeys` may give a file's key to a variable of another name."""
        offers = (offer for each in evaluations for offer in each.offers if offer.file_key == (self.text.path, key))
        return next((offer.name for offer in offers), str(key))

    def _in_template(self, token: Token, offset: int) -> Mention | None:
        if not self.takes_templates(token):
            return None
        evaluations = self.evaluations_at(token)
        if token.role is Role.KEY and self.spec_path(token)[:-1] == ("locals",):
            return Mention((token.text,), True, token.start, token.end, evaluations, is_local=True)
        for found in _IN_TEMPLATE.finditer(self.content, token.start, token.end):
            if found.start() <= offset <= found.end() and is_in_template(self.content[token.start : found.start()]):
                return Mention((found[2],), True, *found.span(), evaluations, is_local=found[1] == "local")
        return None

    def _in_config(self, offset: int) -> Mention | None:
        for found in _IN_CONFIG.finditer(self.content, self.text.line_start(offset), self.text.line_end(offset)):
            if found.start() <= offset <= found.end():
                return Mention((found[1] or found[2],), True, *found.span(1 if found[1] else 2), self._of_readers())
        return None


def is_in_template(before: str) -> bool:
    """Whether a `${` or a `%{` is still open at the end of this text."""
    depth = 0
    for mark in re.findall(r"\$\$\{|%%\{|[$%]\{|[{}]", before):
        if mark in ("${", "%{") or (mark == "{" and depth):
            depth += 1
        elif mark == "}" and depth:
            depth -= 1
    return depth > 0


def _syntax_of(name: str) -> Syntax:
    if name.endswith((".yaml", ".yml")):
        return Syntax.YAML
    if name.endswith(".json"):
        return Syntax.JSON
    return Syntax.DOTENV if is_dotenv(name) else Syntax.HCL
