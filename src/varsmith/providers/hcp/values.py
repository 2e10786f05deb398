"""A value as the text that HCP Terraform stores, and back."""

from __future__ import annotations

from varsmith.core.ownership.rule import Key
from varsmith.core.versions.content import Item
from varsmith.core.versions.keys import Keyring
from varsmith.language.hcl.evaluate import Invalid, read_literal
from varsmith.language.hcl.write import write_value
from varsmith.language.places import Location
from varsmith.language.problems import Problem, VarsmithError, warning
from varsmith.language.values.value import Value
from varsmith.providers.hcp.objects import RemoteVariable

MAX_KEY, MAX_DESCRIPTION, MAX_VALUE_BYTES = 128, 512, 256 * 1024
# As Go trims it. Python's own idea of white space has four more characters.
_WHITE_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def encode(item: Item) -> tuple[str, bool]:
    """The text and the `hcl` flag: a string goes as it stands, and anything else as HCL."""
    data = item.value.data
    return (data, False) if isinstance(data, str) else (write_value(item.value), True)


def remote_value(variable: RemoteVariable, where: Location) -> Value:
    """Null for a sensitive variable, and Invalid for HCL that is no literal."""
    if not variable.hcl or variable.value is None:
        return Value(variable.value, where)
    try:
        return read_literal(variable.value + "\n", where)
    except VarsmithError as cause:
        return Invalid(cause, where, where)


def digest(keyring: Keyring, key: Key, text: str, hcl: bool, sensitive: bool) -> str:
    """What a claim says of the variable."""
    return keyring.digest(*key, text, f"hcl={hcl} sensitive={sensitive}")[:20]


def trimmed(text: str) -> str:
    """As OTF stores it."""
    return text.strip(_WHITE_SPACE)


def trimming_warning(target_id: str, key: Key, item: Item) -> Problem:
    message = f'{target_id} has trimmed the white space around "{key.name}", so runs get the value without it'
    hint = "OTF does that to every value. Remove the white space, or encode the value if it matters."
    return warning("trimmed", message, item.value.where, hint)
