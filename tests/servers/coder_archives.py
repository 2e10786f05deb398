"""The archives that CoderServer takes, and the `variable` blocks in them."""

import io
import itertools
import json
import re
import tarfile

TOKEN = re.compile(
    r"""(?P<skip>[ \t\r]+|(?:\#|//)[^\n]*|/\*.*?\*/)
      | <<-?(?P<marker>\w+)\r?\n(?:.*?\n)??[ \t]*(?P=marker)\b
      | "(?:\\.|\$\$\{|\$\{[^{}\n]*\}|[^"\\\n])*"
      | [\w.+-]+ | .""",
    re.VERBOSE | re.DOTALL,
)
BRACKETS = {"{": "}", "[": "]", "(": ")"}


def pack(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in sorted(files.items()):
            data, member = content.encode() if isinstance(content, str) else content, tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def unpack(data):
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:  # "r:" refuses a compressed one
        members = [each for each in archive if each.isfile() and ".." not in each.name]
        return {each.name.removeprefix("./"): archive.extractfile(each).read() for each in members}


def is_root_module_file(name):
    return "/" not in name and name.endswith((".tf", ".tf.json"))


def declarations(files):
    blocks = {}
    for name in sorted(filter(is_root_module_file, files)):
        text = files[name].decode()
        blocks |= json.loads(text).get("variable", {}) if name.endswith(".json") else dict(_variable_blocks(text))
    declared = []
    for name, block in blocks.items():
        default = block.get("default")
        text = default if isinstance(default, str) else json.dumps(default, separators=(",", ":"), sort_keys=True)
        declared.append(
            {
                "name": name,
                "description": block.get("description", ""),
                "type": block.get("type", ""),
                "default_value": "" if default is None else text,
                "required": default is None,
                "sensitive": block.get("sensitive", False),
            }
        )
    return declared


def _variable_blocks(text):
    tokens = (match[0] for match in TOKEN.finditer(text) if not match["skip"])
    for statement in _split(_nest(tokens), "\n"):
        match statement:
            case ["variable", str(label), ["{", *body, "}"]]:
                block = {}
                for name, _, *value in _split(body, "\n"):
                    if name == "type":
                        block[name] = _flat(value)
                    elif name in ("default", "description", "sensitive"):
                        block[name] = _literal(value)
                yield label.strip('"'), block


def _nest(tokens, closer=None):
    """Group tokens by their brackets: a group is a list that starts and ends with its own."""
    items = []
    for token in tokens:
        if token == closer:
            return [*items, token]
        if token in BRACKETS.values():
            raise ValueError(f"unexpected {token}")
        items.append([token, *_nest(tokens, BRACKETS[token])] if token in BRACKETS else token)
    if closer:
        raise ValueError(f"missing {closer}")
    return items


def _split(items, *separators):
    return [list(run) for apart, run in itertools.groupby(items, lambda item: item in separators) if not apart]


def _flat(items):
    return "".join(_flat(item) if isinstance(item, list) else item for item in items)


def _literal(items):
    match items:
        case [["[", *body, "]"]]:
            return [_literal(each) for each in _split(body, ",", "\n")]
        case [["{", *body, "}"]]:
            return {key.strip('"'): _literal(value) for key, _, *value in _split(body, ",", "\n")}
        case [str(heredoc)] if heredoc.startswith("<<"):
            return "".join(heredoc.splitlines(keepends=True)[1:-1])
    return json.loads(_flat(items).replace("$${", "${").replace("%%{", "%{"))
