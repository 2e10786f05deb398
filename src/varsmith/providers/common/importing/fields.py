"""Reading another operator's resource. Whatever is never read is, by that fact, what does not carry over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from varsmith.language.problems import Problem, VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.manifest.decode import text_of


class Fields:
    """A map of the resource. Its errors name a field and a line, and never quote a value."""

    def __init__(self, node: Value, path: str) -> None:
        if node.data is not None and not isinstance(node.data, dict):
            raise failure("import", f"{path or 'a resource'} must be a map, not {node.noun}", node.where)
        self.path, self.where = path, node.where
        self._entries = {name: item for name, item in (node.data or {}).items() if item.data is not None}
        self._read: dict[str, list[Fields]] = {}

    def __bool__(self) -> bool:
        return bool(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def value(self, name: str) -> Value:
        self._read.setdefault(name, [])
        return self._entries.get(name) or Value(None, self.where)

    def skip(self, *names: str) -> None:
        """These are dealt with in some other way."""
        self._read |= {name: [] for name in names}

    def text(self, name: str) -> str:
        return _text(self.value(name), self.path_of(name)) if name in self else ""

    def required(self, name: str) -> str:
        if text := self.text(name):
            return text
        raise failure("import", f"{self.path_of(name)} is missing", self.where)

    def flag(self, name: str) -> bool:
        value = self.value(name)
        if not isinstance(value.data, bool | None):
            raise failure("import", f"{self.path_of(name)} must be true or false, not {value.noun}", value.where)
        return bool(value.data)

    def texts(self, name: str) -> list[str]:
        return [_text(item, f"an entry of {self.path_of(name)}") for item in self._list(name)]

    def part(self, name: str) -> Fields:
        if not self._read.get(name):
            self._read[name] = [Fields(self.value(name), self.path_of(name))]
        return self._read[name][0]

    def parts(self, name: str) -> list[Fields]:
        if not self._read.get(name):
            self._read[name] = [Fields(item, f"{self.path_of(name)}[{i}]") for i, item in enumerate(self._list(name))]
        return self._read[name]

    def _list(self, name: str) -> list[Value]:
        value = self.value(name)
        if not isinstance(value.data, list | None):
            raise failure("import", f"{self.path_of(name)} must be a list, not {value.noun}", value.where)
        return value.data or []

    def unread(self, defaults: Mapping[str, object]) -> Iterator[str]:
        """Leaves out the `defaults` that the API server fills in, and of the other fields the empty ones."""
        for name, item in self._entries.items():
            if name in self._read:
                yield from (path for part in self._read[name] for path in part.unread({}))
            elif item.plain() not in ([defaults[name]] if name in defaults else (False, "", [], {})):
                yield self.path_of(name)


def _text(value: Value, what: str) -> str:
    text = text_of(value, what)
    if isinstance(text, Problem):
        raise VarsmithError(text)
    return text
