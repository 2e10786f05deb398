"""IP networks. The engines read an octet with leading zeros as decimal, and take no netmask for a length."""

from __future__ import annotations

import re
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address

from varsmith.language.functions.signature import (
    CALL,
    LIST_OF_STRINGS,
    NUMBER,
    TEXT,
    WHOLE,
    Call,
    CallError,
    function,
    list_of_strings,
)
from varsmith.language.tuples import NamedTuple
from varsmith.language.values.arithmetic import whole
from varsmith.language.values.types import BOOL, STRING
from varsmith.language.values.value import Value

_VERSION_4 = re.compile(r"\.".join([r"0*([0-9]{1,3})"] * 4))
_VERSION_6 = re.compile(r"[0-9A-Fa-f:]+")
_LENGTH = re.compile(r"0*([0-9]{1,3})")
_LEADING_ZEROS = re.compile(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])")
_MAPPED = 0xFFFF  # what stands before an IPv4 address that is written as IPv6


class _Network(NamedTuple):
    first: int
    length: int
    bits: int

    @property
    def size(self) -> int:
        return 1 << (self.bits - self.length)

    @property
    def last(self) -> int:
        return self.first + self.size - 1

    def unmapped(self) -> _Network:
        mapped = self.bits == 128 and self.first >> 32 == _MAPPED
        return _Network(self.first & 0xFFFFFFFF, self.length - 96, 32) if mapped else self

    def address(self) -> str:
        network = self.unmapped()
        return str(IPv4Address(network.first) if network.bits == 32 else IPv6Address(network.first))

    def text(self) -> str:
        return f"{self.address()}/{self.unmapped().length}"


def _address(text: str) -> _Network | None:
    if found := _VERSION_4.fullmatch(text):
        octets = [int(octet) for octet in found.groups()]
        return _Network(int.from_bytes(octets), 32, 32) if max(octets) < 256 else None
    head, colon, tail = text.rpartition(":")
    if colon and (embedded := _address(tail)):
        text = f"{head}:{embedded.first >> 16:x}:{embedded.first & 0xFFFF:x}"
    if not _VERSION_6.fullmatch(text):
        return None
    try:
        return _Network(int(IPv6Address(_LEADING_ZEROS.sub("", text))), 128, 128)
    except ValueError:
        return None


def _network(call: Call, text: str, argument: int) -> _Network:
    call.spend(20 + len(text) // 4)
    head, _, tail = text.partition("/")
    address, length = _address(head), _LENGTH.fullmatch(tail)
    if not address or not length or int(length[1]) > address.bits:
        raise CallError('is not a network in CIDR notation, such as "10.0.0.0/16"', argument)
    host_bits = address.bits - int(length[1])
    return _Network(address.first >> host_bits << host_bits, int(length[1]), address.bits)


def _whole(number: Decimal, argument: int) -> int:
    if (found := whole(number)) is None:
        raise CallError("must be a whole number", argument)
    return found


@function(CALL, TEXT, NUMBER, returns=STRING)
def cidrhost(call: Call, prefix: str, number: Decimal) -> str:
    network, host = _network(call, prefix, 0), _whole(number, 1)
    if not -network.size <= host < network.size:
        raise CallError("is past the network's last address", 1)
    return _Network(network.first + host % network.size, network.bits, network.bits).address()


@function(CALL, TEXT, returns=STRING)
def cidrnetmask(call: Call, prefix: str) -> str:
    network = _network(call, prefix, 0)
    if network.unmapped().bits != 32:
        raise CallError("is an IPv6 network, which has no netmask", 0)
    return _Network((1 << network.bits) - network.size, network.bits, network.bits).address()


@function(CALL, TEXT, WHOLE, NUMBER, returns=STRING)
def cidrsubnet(call: Call, prefix: str, added_bits: int, number: Decimal) -> str:
    network, position = _network(call, prefix, 0), _whole(number, 2)
    if not 0 <= added_bits <= network.bits - network.length:
        raise CallError("must be between zero and the bits that the network has left", 1)
    if not 0 <= position < 1 << added_bits:
        raise CallError("does not fit in the added bits", 2)
    length = network.length + added_bits
    return _Network(network.first + (position << (network.bits - length)), length, network.bits).text()


@function(CALL, TEXT, rest=WHOLE, returns=LIST_OF_STRINGS)
def cidrsubnets(call: Call, prefix: str, *additions: int) -> Value:
    network = _network(call, prefix, 0)
    call.spend(10 * len(additions))
    subnets, free = [], network.first
    for argument, added_bits in enumerate(additions, 1):
        if not 1 <= added_bits <= min(32, network.bits - network.length):
            raise CallError("must be from 1 to 32, and within the bits that the network has left", argument)
        subnet = network._replace(length=network.length + added_bits)
        subnet = subnet._replace(first=free + -free % subnet.size)
        if not network.first:
            raise CallError("starts at address zero, where the engines find no room", 0)
        if subnet.last > network.last:
            raise CallError("asks for more addresses than are left", argument)
        subnets.append(subnet.text())
        free = subnet.last + 1
    return list_of_strings(subnets)


@function(CALL, TEXT, TEXT, returns=BOOL)
def cidrcontains(call: Call, prefix: str, other: str) -> bool:
    outer = _network(call, prefix, 0).unmapped()
    inner = (_address(other) or _network(call, other, 1)).unmapped()
    if inner.bits != outer.bits:
        raise CallError("must be of the network's IP version", 1)
    return outer.first <= inner.first and inner.last <= outer.last
