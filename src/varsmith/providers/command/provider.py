"""The Command source. No message shows the program's arguments or output, since either may hold a secret."""

from __future__ import annotations

from pathlib import Path

from varsmith.core.sources.payloads import payload_reading
from varsmith.language.formats.encoding import decode
from varsmith.language.places import NOWHERE, Location
from varsmith.language.problems import VarsmithError, failure
from varsmith.language.values.value import Value
from varsmith.model.cache import Cache
from varsmith.plugins import Ports, Provider, Reading, SourceSpec
from varsmith.providers.command.program import output_of
from varsmith.providers.command.schema import CommandSource

_Call = tuple[Path, tuple[str, ...], int]  # the folder, the words and the time-out
_OUR_KEYS = ("VARSMITH_KEY", "VARSMITH_PREVIOUS_KEYS")


class CommandProvider(Provider):
    def __init__(self, ports: Ports) -> None:
        super().__init__(ports)
        self._outputs: Cache[_Call, str] = Cache()
        self._readings: Cache[tuple[_Call, str, bool], Reading] = Cache()

    def read(self, spec: SourceSpec, namespace: str | None) -> Reading:
        assert isinstance(spec, CommandSource)
        label, at = "Command " + spec.command[0].partition(" ")[0], spec.at()
        self.ports.access.permit_command(label, at)
        if not (at.document and at.document.path):  # as in a store's record, which others may be able to write
            raise failure("refused", f"{label} is not run, since no manifest file names it", at)
        call = (self.ports.files.real(at.document.path.parent), tuple(spec.command), spec.seconds)

        def parse() -> Reading:
            text = self._outputs.get(call, lambda: self._run(*call))
            whole = Value(text.rstrip("\r\n"), Location(label=label))  # as in a shell's $(...)
            reading = payload_reading(label, text, spec.format)._replace(whole=whole)
            return reading.as_sensitive() if spec.sensitive else reading

        try:
            return self._readings.get((call, spec.format, spec.sensitive), parse)
        except VarsmithError as cause:
            problem = cause.problems[0]
            raise failure(problem.code, f"{label} failed: {problem.message}", at, problem.hint) from None

    def _run(self, folder: Path, words: tuple[str, ...], seconds: int) -> str:
        environ = {name: text for name, text in self.ports.access.environ.items() if name not in _OUR_KEYS}
        printed = output_of(words, folder, environ, seconds, self.ports.clock.cancelled)
        text = decode(printed, "text", "its output", NOWHERE)
        if not text.strip():  # a script that lost its login must not read as "all values removed"
            raise failure("source", "it printed nothing")
        return text


def provide(ports: Ports) -> CommandProvider:
    return CommandProvider(ports)
