"""A recursive-descent parser for HCL's native syntax."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from varsmith.language.hcl import templates
from varsmith.language.hcl.scanner import HEREDOC, IDENTIFIER, Scanner
from varsmith.language.hcl.syntax import (
    Attribute,
    Block,
    Body,
    Call,
    Conditional,
    Expression,
    For,
    Name,
    ObjectOf,
    Operation,
    Splat,
    Traversal,
    TupleOf,
    Unary,
)
from varsmith.language.limits import MAX_DEPTH, MAX_VALUES
from varsmith.language.places import Document
from varsmith.language.regexes import lazy_regex
from varsmith.language.values.numbers import LEADING_ZEROS, parse_number
from varsmith.language.values.value import Value

# How far to read a block: "parse" its expressions, "outline" them as text, or "skip" to its closing brace.
Reading = Literal["parse", "outline", "skip"]

_PLAIN_STRING = re.compile(r'"([^"\\$%\n]*)"')
_NUMBER = lazy_regex(r"[0-9]+(?:\.?(?=[eE][-+]?[0-9])|\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
# Three short cuts, for the commonest text. Whatever they do not match takes the long way, to the same result.
_PLAIN_ASSIGNMENT = re.compile(r"[ \n]*+([a-z][a-z0-9_]*+) ++= (?![ \t\r#/\n])")
_PLAIN_BLOCK = re.compile(r'[ \n]*+([a-z]++) "([^"\\$%\n]*+)" (?=\{)')
_LONE = re.compile(r' ?("([^"\\$%\n]*)"|([1-9][0-9]{0,30})|([a-z_][a-z0-9_]*))(?=(\n)| ?[],)}]| = )')
_TERM_ENDS = (",", ")", "]", "}")
_TERM_OR_LINE_ENDS = (*_TERM_ENDS, "\n")
_INDEX = lazy_regex(r"[0-9]+")
_FUNCTION_NAME = lazy_regex(rf"{IDENTIFIER.pattern}(?:::{IDENTIFIER.pattern})*")
_OPERATOR = lazy_regex(r"\|\||&&|[=!<>]=|[-+*%<>]|/(?!\*)")
_LEVELS = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4, "+": 5, "-": 5, "*": 6, "/": 6, "%": 6}
_KEYWORDS = {"true": True, "false": False, "null": None}
_QUOTE_HINT = 'Strings take straight double quotes: "text".'


def parse_file(document: Document, blocks: Mapping[str, Reading], attributes: Reading = "parse") -> Body:
    """A whole file. `blocks` says how to read each type of block; an unlisted top-level one is skipped."""
    return Parser(document).body(blocks, attributes, opened=None)


def parse_expression(document: Document) -> Expression:
    parser = Parser(document)
    parser.multiline = True
    expression = parser.expression()
    if parser.peek():
        raise parser.fail("unexpected text after the value")
    return expression


def parse_template(document: Document) -> Expression:
    """Text with no quotes around it and no backslash escapes, as in a template file or a string of JSON syntax."""
    return templates.parse_bare(Parser(document))


class Parser(Scanner):
    def body(self, readings: Mapping[str, Reading], reading: Reading, opened: int | None) -> Body:
        body = Body({}, [])
        closer = "" if opened is None else "}"
        while True:
            if name := _PLAIN_ASSIGNMENT.match(self.text, self.position):
                self.position = name.end()
                self.attribute(body, name[1], name.start(1), reading)
            elif head := _PLAIN_BLOCK.match(self.text, self.position):
                self.position = head.end()
                self.block(body, head[1], head.start(1), [head[2]], readings, "skip" if opened is None else reading)
            elif self.peek(over_lines=True) == closer:
                self.position += 1
                return body
            else:
                self.entry(body, readings, reading, opened)
            if not self.text.startswith("\n", self.position) and (character := self.peek()) not in ("\n", "", closer):
                hint = "Entries are not separated by commas or semicolons." if character in ",;" else ""
                raise self.fail("expected a new line after the value", hint=hint)

    def entry(self, body: Body, readings: Mapping[str, Reading], reading: Reading, opened: int | None) -> None:
        start = self.position
        if start >= len(self.text):
            raise self.fail("the block is never closed", opened)
        if not (found := self.match(IDENTIFIER)):
            raise self.fail("expected a name", hint="Names are not quoted." if self.text[start] == '"' else "")
        name = found[0]
        if self.peek() == "=" and not self.text.startswith("==", self.position):
            self.position += 1
            self.peek()
            self.attribute(body, name, start, reading)
        else:
            self.block(body, name, start, self.labels(), readings, "skip" if opened is None else reading)

    def attribute(self, body: Body, name: str, start: int, reading: Reading) -> None:
        """From the first character of its value. `start` is that of its name."""
        if name in body.attributes:
            raise self.fail(f'duplicate key "{name}"', start, f"It is also set at {body.attributes[name].where}.")
        first = self.position
        expression = self.expression() if reading == "parse" else None
        if expression is None:
            self.skip_expression()
        where, span = self.document.at(start, start + len(name)), self.document.at(first, self.position)
        body.attributes[name] = Attribute(name, where, self.text[first : self.position], span, expression)

    def labels(self) -> list[str]:
        labels = []
        while self.peek() != "{":
            label = self.match(IDENTIFIER) or self.match(_PLAIN_STRING)
            if label:
                labels.append(label[label.lastindex or 0])
            elif self.peek() == '"' and isinstance(escaped := templates.parse_quoted(self), Value):
                labels.append(str(escaped.data))
            else:
                raise self.fail('expected "=" and a value after the name')
        return labels

    def block(
        self, body: Body, name: str, start: int, labels: list[str], readings: Mapping[str, Reading], unlisted: Reading
    ) -> None:
        """From its opening brace. `start` is that of its name."""
        self.count()
        opened, reading = self.position, readings.get(name, unlisted)
        self.position += 1
        if reading == "skip":
            self.skip_block(opened)
            inner = Body({}, [])
        else:
            self.descend()
            inner = self.body(readings, reading, opened)
            self.depth -= 1
        body.blocks.append(Block(name, labels, self.document.at(start, start + len(name)), inner))

    def expression(self) -> Expression:
        # Most expressions are one token, and this spares them the descent through the grammar.
        lone = _LONE.match(self.text, self.position)
        if lone and self.depth < MAX_DEPTH and self.values < MAX_VALUES:
            _, text, whole, word, line_end = lone.groups()
            if not (line_end and self.multiline):
                self.values += 1
                start, self.position = lone.span(1)
                where = self.document.at(start, self.position)
                if word:
                    return Value(_KEYWORDS[word], where) if word in _KEYWORDS else Name(where, word)
                return Value(Decimal(whole) if whole else text, where)
        self.descend()
        character = self.peek()
        start = self.position
        result = self.term(character)
        end = self.position
        if self.peek() not in ",\n]})":
            result = self.operation(result, start, 1)
            end = self.position
            if self.take("?"):
                then = self.expression()
                self.expect(":", "and the conditional's other result")
                otherwise = self.expression()
                result, end = Conditional(self.since(start), result, then, otherwise), self.position
        self.position = end
        self.depth -= 1
        return result

    def operation(self, first: Expression, start: int, weakest: int) -> Expression:
        rest: list[tuple[str, Expression]] = []
        while True:
            end = self.position
            self.peek()
            found = _OPERATOR.match(self.text, self.position)
            if not found or _LEVELS[found[0]] < weakest:
                self.position = end
                return Operation(self.since(start), first, rest) if rest else first
            self.position = found.end()
            self.descend()
            rest.append((found[0], self.operation(self.term(self.peek()), found.end(), _LEVELS[found[0]] + 1)))
            self.depth -= 1

    def term(self, character: str) -> Expression:
        """From its first character."""
        self.count()
        start = self.position
        if character and character in "-!":
            self.position += 1
            self.descend()
            operand = self.term(self.peek())
            self.depth -= 1
            if character == "-" and isinstance(operand, Value) and isinstance(operand.data, Decimal):
                return Value(operand.data.copy_negate(), self.since(start))
            return Unary(self.since(start), character, operand)
        source = self.primary(character)
        has_ended = self.text.startswith(_TERM_ENDS if self.multiline else _TERM_OR_LINE_ENDS, self.position)
        steps = [] if has_ended else self.steps()
        return Traversal(self.since(start), source, steps) if steps else source

    def primary(self, character: str) -> Expression:
        start = self.position
        if character == '"':
            found = self.match(_PLAIN_STRING)
            return Value(found[1], self.since(start)) if found else templates.parse_quoted(self)
        if character and character in "[{(":
            return self.bracketed(character)
        if character.isdigit() and (found := self.match(_NUMBER)):
            return self.number(found)
        if found := self.match(_FUNCTION_NAME):
            name, end = found[0], self.position
            if self.peek() == "(":
                return self.call(name, start)
            self.position = end
            return Value(_KEYWORDS[name], self.since(start)) if name in _KEYWORDS else Name(self.since(start), name)
        if found := self.match(HEREDOC):
            return templates.parse_heredoc(self, found)
        if self.text.startswith("<<", start):
            raise self.fail("a heredoc's opening marker must end its line", hint="Not even a space may follow it.")
        raise self.fail("expected a value", hint=_QUOTE_HINT if character and character in "'`\u201c\u2018" else "")

    def number(self, found: re.Match[str]) -> Value:
        try:
            number = parse_number(found[0])
        except ValueError as cause:
            raise self.fail(str(cause), found.start(), code="limit") from None
        return Value(number, self.since(found.start()), spelling=found[0] if LEADING_ZEROS.match(found[0]) else None)

    def steps(self, *, attributes_only: bool = False) -> list[Expression | Splat]:
        steps: list[Expression | Splat] = []
        while True:
            end = self.position
            character = self.peek()
            start = self.position
            if character == "." and not self.text.startswith("...", start):
                self.position += 1
                self.count()
                if self.take("*"):
                    steps.append(self.splat(start, attributes_only=True))
                elif found := self.match(_INDEX):
                    steps.append(self.number(found))
                else:
                    steps.append(Value(self.identifier("an attribute name after the dot"), self.since(start)))
            elif character == "[" and not attributes_only:
                self.position += 1
                outer, self.multiline = self.multiline, True
                index = None if self.take("*") else self.expression()
                self.expect("]", "after the index")
                self.multiline = outer
                steps.append(self.splat(start, attributes_only=False) if index is None else index)
            else:
                self.position = end
                return steps

    def splat(self, start: int, *, attributes_only: bool) -> Splat:
        self.descend()
        steps = self.steps(attributes_only=attributes_only)
        self.depth -= 1
        return Splat(self.since(start), steps)

    def call(self, name: str, start: int) -> Call:
        self.position += 1
        outer, self.multiline = self.multiline, True
        arguments, expands = self.items(")", self.position - 1)
        self.multiline = outer
        return Call(self.since(start), name, arguments, expands)

    def bracketed(self, opener: str) -> Expression:
        start = self.position
        self.position += 1
        outer, self.multiline = self.multiline, True
        result: Expression
        if opener == "(":
            # The empty operation keeps `(name)` from being taken for a bare key.
            inner = self.expression()
            self.expect(")", "to close the parenthesis")
            result = Operation(self.since(start), inner, []) if isinstance(inner, Name) else inner
        elif self.keyword("for"):
            result = self.loop(start, "]" if opener == "[" else "}")
        elif opener == "[":
            items, _ = self.items("]", start)
            literals = [item for item in items if isinstance(item, Value)]
            where = self.since(start)
            result = Value(literals, where) if len(literals) == len(items) else TupleOf(where, items)
        else:
            self.multiline = False
            result = self.object(start)
        self.multiline = outer
        return result

    def items(self, closer: str, start: int) -> tuple[list[Expression], bool]:
        """The elements or arguments, and whether "..." follows the last."""
        items = []
        character = self.peek()
        while character != closer:
            if not character:
                raise self.fail("the bracket is never closed", start)
            items.append(self.expression())
            character = self.peek()
            if character == ",":
                self.position += 1
                character = self.peek()
            elif character == "." and closer == ")" and self.take("..."):
                self.expect(")", 'after "..."')
                return items, True
            elif character not in (closer, ""):
                raise self.fail(f'expected "," or "{closer}" after the element')
        self.position += 1
        return items, False

    def object(self, start: int) -> Expression:
        items: list[tuple[Expression, Expression]] = []
        while (character := self.peek(over_lines=True)) != "}":
            if not character:
                raise self.fail("the brace is never closed", start)
            first = self.position
            key = self.expression()
            self.values -= 1  # a key is not a value
            if isinstance(key, Value) and (word := self.text[first : self.position]) in _KEYWORDS:
                key = Name(key.where, word)
            elif isinstance(key, Name) and character == '"':
                key = Operation(key.where, key, [])
            if self.peek() not in ("=", ":"):
                raise self.fail('expected "=" and a value after the key')
            self.position += 1
            items.append((key, self.expression()))
            if (character := self.peek()) == ",":
                self.position += 1
            elif character not in "\n}":
                raise self.fail("expected a comma or a new line between entries")
        self.position += 1
        entries = {}
        for key, item in items:
            name = key.name if isinstance(key, Name) else key.text if isinstance(key, Value) else None
            if name is None or not isinstance(item, Value):
                return ObjectOf(self.since(start), items)
            item.key = key.where
            entries[name] = item
        if len(entries) < len(items) and not all(map(str.isascii, entries)):
            return ObjectOf(self.since(start), items)  # which key comes last counts once they are composed
        return Value(entries, self.since(start))

    def loop_head(self) -> tuple[tuple[str | None, str], Expression]:
        first = self.identifier('a name after "for"')
        names = (first, self.identifier("a second name")) if self.take(",") else (None, first)
        if not self.keyword("in"):
            raise self.fail('expected "in" after the names')
        return names, self.expression()

    def loop(self, start: int, closer: str) -> For:
        names, collection = self.loop_head()
        self.expect(":", "after the collection")
        key, value, grouped = None, self.expression(), False
        if closer == "}":
            self.expect("=>", "between the key and the value")
            key, value, grouped = value, self.expression(), self.take("...")
        condition = self.expression() if self.keyword("if") else None
        self.expect(closer, 'to close the "for" expression')
        return For(self.since(start), *names, collection, value, key, condition, grouped)
