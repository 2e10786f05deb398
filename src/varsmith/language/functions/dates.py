"""Timestamps and durations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from varsmith.language.durations import GO_UNITS, SECOND, read_nanoseconds
from varsmith.language.functions.signature import CALL, TEXT, Call, CallError, function
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.types import NUMBER, STRING

_STRICT = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.(\d+))?(Z|[-+](?:[01]\d|2[0-3]):[0-5]\d)", re.A)
_LENIENT = re.compile(r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)", re.A)
_TOKEN = re.compile(r"''|'((?:[^']|'')*+)('?)|([A-Za-z])\3*")
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# The calendar repeats every 400 years, which brings the years that Python lacks, such as 0, within its reach.
_CYCLE_START = datetime(2000, 1, 1, tzinfo=UTC)
_CYCLE_SECONDS = 146_097 * 86_400


class Moment(NamedTuple):
    nanoseconds: int  # since the year 0 began, on its own clock
    offset: int  # minutes by which that clock is ahead of UTC

    @property
    def instant(self) -> int:
        return self.nanoseconds - self.offset * 60 * SECOND

    def calendar(self) -> tuple[int, datetime]:
        """The year, and the same day and time in a year like it."""
        cycles, seconds = divmod(self.nanoseconds // SECOND, _CYCLE_SECONDS)
        time = _CYCLE_START + timedelta(seconds=seconds)
        return 400 * cycles + time.year - _CYCLE_START.year, time

    def zone(self, separator: str) -> str:
        hours, minutes = divmod(abs(self.offset), 60)
        return f"{'-' if self.offset < 0 else '+'}{hours:02}{separator}{minutes:02}"

    def text(self) -> str:
        year, time = self.calendar()
        digits = f"{year:05}" if year < 0 else f"{year:04}"
        return f"{digits}-{time:%m-%dT%H:%M:%S}{self.zone(':') if self.offset else 'Z'}"


def moment_of(fields: Sequence[int], fraction: str, zone: str) -> Moment | None:
    """From the year, month, day, hour, minute and second. None if there is no such time."""
    year, month, day, hour, minute, second = fields
    try:
        time = datetime(_CYCLE_START.year + year % 400, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        return None
    hours, minutes = (0, 0) if zone == "Z" else (int(zone[1:3]), int(zone[4:]))
    if hours > 24 or minutes > 60:
        return None
    seconds = year // 400 * _CYCLE_SECONDS + (time - _CYCLE_START) // timedelta(seconds=1)
    offset = 60 * hours + minutes
    return Moment(seconds * SECOND + int(fraction[:9].ljust(9, "0")), -offset if zone[0] == "-" else offset)


def _read(call: Call, pattern: re.Pattern[str], text: str, argument: int) -> Moment:
    call.spend(10)
    found = pattern.fullmatch(text)
    moment = found and moment_of([int(part) for part in found.groups()[:6]], found[7] or "", found[8])
    if not moment:
        raise CallError('is not an RFC 3339 timestamp, such as "2026-01-31T09:00:00Z"', argument)
    return moment


@function(CALL, TEXT, TEXT, returns=NUMBER)
def timecmp(call: Call, first: str, second: str) -> int:
    a, b = _read(call, _LENIENT, first, 0).instant, _read(call, _LENIENT, second, 1).instant
    return (a > b) - (a < b)


@function(CALL, TEXT, TEXT, returns=STRING)
def timeadd(call: Call, timestamp: str, duration: str) -> str:
    moment = _read(call, _STRICT, timestamp, 0)
    call.spend(len(duration))
    if (nanoseconds := read_nanoseconds(duration, GO_UNITS)) is None:
        raise CallError('is not a duration, such as "1h30m"', 1)
    return moment._replace(nanoseconds=moment.nanoseconds + nanoseconds).text()


@function(CALL, TEXT, TEXT, returns=STRING)
def formatdate(call: Call, specification: str, timestamp: str) -> str:
    call.spend(20 + len(specification))
    verbs = _verbs(_read(call, _STRICT, timestamp, 1))

    def expand(token: re.Match[str]) -> str:
        if token[0] == "''":
            return "'"
        if token[3] is None:
            if not token[2] and not token[1].endswith("'"):
                raise CallError("has a quote that is never closed", 0)
            return token[1].replace("''", "'")
        if token[0] not in verbs:
            raise CallError("has letters that are no verb, and are not between single quotes", 0)
        return verbs[token[0]]

    return _TOKEN.sub(expand, specification)


def _verbs(moment: Moment) -> dict[str, str]:
    year, time = moment.calendar()
    month, day = _MONTHS.split()[time.month - 1], _DAYS.split()[time.weekday()]
    half = "AM" if time.hour < 12 else "PM"
    verbs = {"YYYY": f"{year:04}", "YY": f"{year % 100:02}", "MMMM": month, "MMM": month[:3]}
    verbs |= {"EEEE": day, "EEE": day[:3], "AA": half, "aa": half.lower()}
    verbs |= {"ZZZZZ": moment.zone(":"), "ZZZZ": moment.zone("")}
    verbs |= {"ZZZ": moment.zone(""), "Z": moment.zone(":")} if moment.offset else {"ZZZ": "UTC", "Z": "Z"}
    numbers = (time.month, time.day, time.hour, time.hour % 12 or 12, time.minute, time.second)
    for letter, number in zip("MDhHms", numbers, strict=True):
        verbs |= {letter: str(number), letter + letter: f"{number:02}"}
    return verbs
