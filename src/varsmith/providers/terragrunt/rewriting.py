"""A Terragrunt file, rewritten so that rendering it runs no command, reads no state and sees no secret.

Each call that would gives a mark instead. The file is rendered twice: the first pass gives the marks, and the
second what they stand for while the environment is empty. A value that the first does not explain is not carried over.
"""

from __future__ import annotations

from collections.abc import Iterator

from varsmith.language.hcl import syntax
from varsmith.language.hcl.parser import Reading, parse_expression, parse_file
from varsmith.language.hcl.write import quote
from varsmith.language.places import Document, Location
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.providers.terragrunt.marks import END, START, FromOutput, Lost, Mark, mark_text

PASS = "VARSMITH_PASS"  # "0" or "1"
PINNED = "VARSMITH_PINNED"  # the environment variables that give their default in both passes
CIPHERTEXT, OTHER_CIPHERTEXT = "ENC[AES256_GCM,", "ENC[SECOND_PASS,"
LOST_KEYS = "@@lost keys"  # in a merged map, for an argument whose keys are not known

# The functions that ask AWS, with the environment variable that takes the place of each.
ASKED_OF_AWS = {
    "get_aws_account_id": "AWS_ACCOUNT_ID",
    "get_aws_account_alias": "AWS_ACCOUNT_ALIAS",
    "get_aws_caller_identity_arn": "AWS_CALLER_IDENTITY_ARN",
    "get_aws_caller_identity_user_id": "AWS_CALLER_IDENTITY_USER_ID",
}
_BLOCKS = (
    *("locals", "include", "terraform", "remote_state", "dependency", "dependencies", "generate", "feature"),
    *("exclude", "errors", "catalog", "engine"),
)
_READINGS: dict[str, Reading] = dict.fromkeys(_BLOCKS, "parse")
_REMOVED = ("iam_role", "iam_web_identity_token", "terraform_binary", "terraform_version_constraint")
_CONVERSIONS = ("tonumber", "tobool", "jsondecode", "yamldecode", "lower", "upper", "trimspace", "base64decode")
# Given a mark, these would decide on its spelling. Each with the arguments that it decides by.
_DECIDING = {"lookup": (1,), "contains": (1,), "startswith": (0,), "endswith": (0,), "strcontains": (0,)}
_DECIDED = Lost("a decision on the environment or a secret")
_CALCULATED = Lost("a calculation on a dependency's outputs")


class Rewritten(NamedTuple):
    text: str
    with_default: set[str]  # the environment variables that it names, with a default
    without_default: set[str]
    notes: list[str]
    includes: bool


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(document: Document) -> Rewritten:
    body = parse_file(document, _READINGS)
    rewriter = _Rewriter(document.text)
    edits = list(rewriter.body_edits(body, is_top=True))
    text = rewriter.spliced(0, len(document.text), edits)
    includes = any(block.type == "include" for block in body.blocks)
    return Rewritten(text, rewriter.with_default, rewriter.without_default, rewriter.notes, includes)


class _Rewriter:
    def __init__(self, source: str) -> None:
        self.source = source
        self.with_default: set[str] = set()
        self.without_default: set[str] = set()
        self.notes: list[str] = []

    def spliced(self, start: int, end: int, edits: list[_Edit]) -> str:
        parts = []
        for edit in sorted(edits):
            parts += [self.source[start : edit.start], edit.text]
            start = edit.end
        return "".join([*parts, self.source[start:end]])

    def body_edits(self, body: syntax.Body, *, is_top: bool = False) -> Iterator[_Edit]:
        for name, attribute in body.attributes.items():
            if is_top and name in _REMOVED:
                self.notes.append(f"{name} does not carry over")
                yield _Edit(attribute.where.start, attribute.span.end, "")
            else:
                yield from self.edits(attribute.expression)
        for block in body.blocks:
            inner = block.body
            if is_top and block.type == "dependency":
                yield from self.without_state(block)
                inner = syntax.Body({k: v for k, v in inner.attributes.items() if k != "skip_outputs"}, inner.blocks)
            elif is_top and block.type in ("feature", "exclude", "errors", "engine"):
                self.notes.append(f"its {block.type} block does not carry over")
            yield from self.body_edits(inner)

    def without_state(self, block: syntax.Block) -> Iterator[_Edit]:
        attributes = block.body.attributes
        if "skip_outputs" in attributes:
            span = attributes["skip_outputs"].span
            yield _Edit(span.start, span.end, "true")
        elif attributes:
            written = list(attributes.values())
            first, last = written[0], written[-1]
            yield _Edit(first.where.start, first.where.start, "\nskip_outputs = true\n")
            yield _Edit(last.span.end, last.span.end, "\n")  # the block may have stood on one line

    def edits(self, node: object) -> Iterator[_Edit]:
        if isinstance(node, Value | Location):
            return
        replacement = self.replacement(node)
        if replacement is not None:
            assert isinstance(node, syntax.Expression)
            yield _Edit(node.where.start, node.where.end, replacement)
        elif isinstance(node, list | tuple):
            for child in node:
                yield from self.edits(child)

    def text(self, node: syntax.Expression) -> str:
        return self.spliced(node.where.start, node.where.end, list(self.edits(node)))

    def inner_text(self, node: syntax.Expression, guarded: list[syntax.Expression]) -> str:
        """The node with its children rewritten. Those `guarded` fail if they hold a mark."""
        assert not isinstance(node, Value)
        edits = [_Edit(each.where.start, each.where.end, _unless_marked(self.text(each))) for each in guarded]
        for child in _children(node):
            if not any(child is each for each in guarded):
                edits += self.edits(child)
        return self.spliced(node.where.start, node.where.end, edits)

    def replacement(self, node: object) -> str | None:
        if isinstance(node, syntax.Call) and (called := self.call(node)):
            return called
        if isinstance(node, syntax.Traversal) and (output := _output(node)):
            return _literal(output)
        is_calculation = isinstance(node, syntax.Call | syntax.Traversal | syntax.Operation | syntax.Unary)
        if isinstance(node, syntax.Conditional | syntax.For) and self.is_written_plainly(node):
            is_calculation = True
        if is_calculation and _reads_dependency(node):
            return _literal(_CALCULATED)
        if isinstance(node, syntax.Operation) and any(operator in ("==", "!=") for operator, _ in node.rest):
            operands = [node.first, *(operand for _, operand in node.rest)]
            return _or_lost(self.inner_text(node, [each for each in operands if not isinstance(each, Value)]))
        if isinstance(node, syntax.Call) and node.name in _DECIDING:
            deciding = [each for index, each in enumerate(node.arguments) if index in _DECIDING[node.name]]
            return _or_lost(self.inner_text(node, [each for each in deciding if not isinstance(each, Value)]))
        if isinstance(node, syntax.Conditional) and is_calculation:
            return _or_lost(self.inner_text(node, []))
        return None

    def is_written_plainly(self, node: syntax.Conditional | syntax.For) -> bool:
        """False for a template's directive, which cannot be wrapped in a call."""
        try:
            parse_expression(Document(self.source[node.where.start : node.where.end]))
        except VarsmithError:
            return False
        return True

    def call(self, node: syntax.Call) -> str | None:
        first = node.arguments[0] if node.arguments else None
        if node.name == "get_env":
            return self.from_env(node, "")
        if node.name in _CONVERSIONS and isinstance(first, syntax.Call) and first.name == "get_env":
            return self.from_env(first, node.name)
        if node.name in ASKED_OF_AWS:
            self.notes.append(f"{node.name}() is now the environment variable {ASKED_OF_AWS[node.name]}")
            return _from_env(quote(ASKED_OF_AWS[node.name]), "")
        if node.name == "run_cmd":
            return _literal(Lost("run_cmd, which is not run"))
        if node.name == "sops_decrypt_file" and first is not None:
            # sops leaves the keys readable, and each value's ciphertext is a mark of its own.
            spelling = f"[{quote(CIPHERTEXT)}, {quote(OTHER_CIPHERTEXT)}][get_env({quote(PASS)})]"
            return f"replace(file({self.text(first)}), {quote(CIPHERTEXT)}, {spelling})"
        if node.name == "merge" and _reads_dependency(node):
            lost = f"{{{quote(LOST_KEYS)} = {_literal(_CALCULATED)}}}"
            arguments = [self.text(each) if _has_plain_keys(each) else lost for each in node.arguments]
            return f"merge({', '.join(arguments)})"
        return None

    def from_env(self, node: syntax.Call, function: str) -> str:
        name = node.arguments[0] if node.arguments else None
        if isinstance(name, Value) and name.text:
            (self.with_default if len(node.arguments) > 1 else self.without_default).add(name.text)
        return _from_env(", ".join(map(self.text, node.arguments)), function)


def _from_env(arguments: str, function: str) -> str:
    unset = 'format("unset-%s", given[0])'
    value = f"try({function}(tostring(given[1])), {unset})"
    payload = f'["FromEnv", given[0], try(tostring(given[1]), null), {quote(function)}, {value}]'
    mark = f'format("{START}%s{END}", base64encode(jsonencode({payload})))'
    is_pinned = f'contains(split(",", get_env("{PINNED}", "")), given[0])'
    return f'[for given in [[{arguments}]] : [{mark}, {value}][{is_pinned} ? "1" : get_env("{PASS}")]][0]'


def _literal(mark: Mark) -> str:
    return quote(mark_text(mark))


def _unless_marked(expression: str) -> str:
    return f'[for given in [{expression}] : given if !can(regex("{START}|ENC\\\\[", jsonencode(given)))][0]'


def _or_lost(expression: str) -> str:
    return f"try({expression}, {_literal(_DECIDED)})"


def _children(node: object) -> Iterator[syntax.Expression]:
    assert isinstance(node, list | tuple)
    for child in node:
        if isinstance(child, syntax.Expression):
            yield child
        elif isinstance(child, list | tuple) and not isinstance(child, Location):
            yield from _children(child)


def _steps(node: syntax.Traversal) -> list[str | int | None]:
    """None for a step that is not written out."""
    steps: list[str | int | None] = [node.source.name if isinstance(node.source, syntax.Name) else None]
    for step in node.steps:
        plain = step.plain() if isinstance(step, Value) else None
        steps.append(plain if isinstance(plain, str | int) else None)
    return steps


def _output(node: syntax.Traversal) -> FromOutput | None:
    match _steps(node):
        case ["dependency", str(name), "outputs", *path] if path and None not in path:
            return FromOutput(name, [step for step in path if step is not None])
    return None


def _reads_dependency(node: object) -> bool:
    """Also through an include, or a file that was read."""
    if isinstance(node, syntax.Traversal):
        steps = _steps(node)
        is_through = "dependency" in steps and "outputs" in steps[steps.index("dependency") :]
        if steps[0] == "dependency" or is_through:
            return True
    return not isinstance(node, Value) and any(map(_reads_dependency, _children(node)))


def _has_plain_keys(node: syntax.Expression) -> bool:
    is_merge = isinstance(node, syntax.Call) and node.name == "merge"
    return is_merge or isinstance(node, syntax.ObjectOf) or not _reads_dependency(node)
