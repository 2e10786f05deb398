"""What a repository's pipelines say of which module is deployed to which environment.

Only a table is understood: mappings that each name a module and an environment, as a job matrix does. A module that
a pipeline mentions in any other way may be deployed anywhere.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from varsmith.language.formats.yaml import read_yaml
from varsmith.language.problems import VarsmithError
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.value import Value
from varsmith.model.discovery import words
from varsmith.model.discovery.placing import own_name
from varsmith.model.discovery.roots import Root
from varsmith.model.files.port import Files
from varsmith.model.files.reading import read_document

_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PATH = re.compile(r"[\w.-]+(?:/[\w.-]+)+")
_PLAIN_NAME = re.compile(r"[\w.-]+\Z")


class Deployments(NamedTuple):
    of_module: Mapping[Root, frozenset[str]] = {}  # only the modules of which the table tells all
    known: frozenset[str] = frozenset()  # every environment in the table
    of_any_module: frozenset[str] = frozenset()  # those whose modules are chosen as the pipeline runs

    def omitted(self, root: Root, names: Collection[str]) -> frozenset[str]:
        """Those of these environments that the module is not deployed to. A table that lacks most is not about them."""
        listed = self.of_module.get(root, frozenset())
        if not listed or not listed.issubset(names) or 2 * len(self.known.intersection(names)) <= len(names):
            return frozenset()
        return frozenset(names) - listed - self.of_any_module

    def sole_module(self, environment: str) -> Root | None:
        """The only module that is deployed there, if it is deployed nowhere else."""
        roots = [root for root, names in self.of_module.items() if environment in names]
        return roots[0] if len(roots) == 1 and len(self.of_module[roots[0]]) == 1 else None


def read_deployments(files: Files, pipelines: Iterable[Path], roots: Collection[Root]) -> Deployments:
    table = _Table(roots)
    for path in pipelines:
        try:
            for document in read_yaml(read_document(files, path)):
                table.read(document)
        except VarsmithError:
            return Deployments()  # that file may deploy anything
    certain = {root: frozenset(names) for root, names in table.rows.items() if root not in table.mentioned}
    return Deployments(certain, frozenset().union(*table.rows.values()), frozenset(table.of_any_module))


class _Table:
    def __init__(self, roots: Collection[Root]) -> None:
        self.rows: dict[Root, set[str]] = defaultdict(set)
        self.mentioned: set[Root] = set()  # outside any row
        self.of_any_module: set[str] = set()
        self._spelt: dict[str, set[Root]] = defaultdict(set)
        for root in roots:
            for spelling in ("/".join(root.parts), own_name(root.parts)) if root.parts else ():
                self._spelt[spelling].add(root)

    def read(self, node: Value) -> None:
        if isinstance(node.data, dict):
            is_row = self._read_row(node.data)
            for child in node.data.values():
                if not (is_row and _texts(child)):
                    self.read(child)
        elif isinstance(node.data, list):
            for child in node.data:
                self.read(child)
        elif node.text:
            self._note_mentions(node.text)

    def _read_row(self, fields: Mapping[str, Value]) -> bool:
        cells = [(_last_word(key), text) for key, value in fields.items() for text in _texts(value)]
        environments = [text for word, text in cells if word in words.ENVIRONMENT_KEYS]
        if not (environments and all(map(_PLAIN_NAME.match, environments))):
            return False
        others = [text for word, text in cells if word not in words.ENVIRONMENT_KEYS | words.ORDER_KEYS]
        named = {root for text in others for root in self._spelt.get(text.removeprefix("./").removesuffix("/"), ())}
        for root in named:
            self.rows[root].update(environments)
        if not named and any(word in words.MODULE_KEYS and "$" in text for word, text in cells):
            self.of_any_module.update(environments)
        return bool(named)

    def _note_mentions(self, text: str) -> None:
        """By its name alone, or by its path within a script."""
        self.mentioned.update(self._spelt.get(text, ()))
        for path in _PATH.findall(text):
            parts = path.split("/")
            for start in range(len(parts) - 1):
                for end in range(start + 2, len(parts) + 1):
                    self.mentioned.update(self._spelt.get("/".join(parts[start:end]), ()))


def _last_word(key: str) -> str:
    """Of a key such as `component`, `working-directory` or `tfEnvironment`."""
    return "".join(words.tokens(_WORD_START.sub("_", key))[-1:])


def _texts(node: Value) -> list[str]:
    """Of a text, or of a list of texts."""
    texts = [each.text for each in (node.data if isinstance(node.data, list) else [node])]
    return [text for text in texts if text] if all(texts) else []
