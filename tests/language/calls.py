"""Generated calls of every function, most of them well typed, and expressions around them."""

import base64
import gzip
import json
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from varsmith.language.hcl.write import quote

FILES = {
    "a.txt": b"hello\n",
    "b.bin": b"\xff\x00\xfe",
    "empty": b"",
    ".hidden.txt": "e\u0301".encode(),
    "d/c.txt": b"c",
    "d/e/f.json": b'{"a": 1}',
    "d/x[1].txt": b"x",
    "t/plain.tpl": b"Hello, ${a}!\r\n%{ for x in [1, 2] ~}\n  ${x}\\n\n%{~ endfor }$${b}",
    "t/lone.tpl": b"${a}",
    "t/calls.tpl": b'${upper(a)} ${file("a.txt")}',
    "t/nested.tpl": b'${templatefile("t/lone.tpl", {a = a})}',
    "t/broken.tpl": b"${a",
}
LETTERS = [*"aabcABZ019 -_./,:", "ab", "  ", "\n", "\r\n", "\r", "\t", '"', "'", "\\", "<", "&", "%", "$", "#", "\x01"]
UNUSUAL = [
    *"éßİıǆǅΣςᾳﬁ€한하日\xa0\u2028\x85\u200d\u0301\x7f\x1f\b\f\ufeff😀🇩🇪",
    "e\u0301",
    "👩‍👩‍👧",
    "👍🏽",
    "क्षि",
    "🇩🇪🇫",
]
NUMBERS = ["0", "1", "2", "3", "-1", "-2", "7", "10", "255", "0.5", "-0.5", "1.5", "2.5", "0.1", "1e3", "-0", '"4"']
FAR_NUMBERS = [
    *("1e21", "1e-7", "123456789.125", "9007199254740993", "9223372036854775808", "1e100", "0.000012345", "999999.5"),
    *("(1 / 3)", "(1 / 0)", "(-1 / 0)", "pow(2, 64)", "pow(0.1, 2)", 'length("abc")', '(length("a") / length("abc"))'),
    *('"1e2"', '"+1"', '".5"', '"1."', '"Inf"', '"1p3"', '"0x10"', '" 1"', '"007"', "1234567", "log(10, 3)"),
]
PATTERN_PARTS = [
    *("a", "b", ".", "[a-z]", "[^a]", r"\d", r"\w", r"\s", r"\pL", r"\p{Greek}", "[[:alpha:]]", "é", r"\.", r"\x41"),
    *("(a)", "(b|)", "(.)", "(?P<k>.)", "(?<v>[a-z]*)", "(?:a|ab)", r"[\p{L}\p{N}]", r"\Qa.\E", "[]a]", r"[\d-z]"),
]
PATTERN_ODDITIES = [
    *("^", "$", r"\b", r"\B", r"\A", r"\z", "(?i)", "(?s)", "(?m)", "(?U)", "|", "", "(", ")", "[", "{", "*", r"\1"),
    *("(?=a)", r"\Z", r"\C", r"\_", r"\e", "{,2}", "[z-a]", r"\p{Nope}", r"\012", r"\x{1F600}", "(?P<k>a)", "(?P<é>a)"),
    *(r"\p{Letter}", r"\P{lowercase_letter}", r"\p{^greek}"),
]
YAML_SCALARS = [
    *("a", "a b", "1", "-1", "+1", "1.30", "1e3", ".5", "5.", "017", "0o17", "0x1F", "0b1", "1_000", "-0x1", "12:30"),
    *("y", "N", "yes", "Off", "TRUE", "tRUE", "~", "null", "", ".inf", "-.Inf", ".nan", "'1'", '"true"', "'<<'", "<<"),
    *("2001-12-14", "2001-1-2T3:4:5.5+01:00", "2001-12-14 21:59:43", "2001-13-14", "2001-12-14t21:59:43Z", "é", "="),
    *("!!str 1", "!!int '1'", "!!int 1_0", "!!float x", "!!bool yes", "!!null x", "!!binary aGk=", "!x y", "! 1"),
    *("&a 1", "*a", '"\\u00e9\\n"', "'it''s'", "a #c", "a: b", "- x", "@", "!!timestamp 2001-12-14", '"a\\/b"', "?"),
]
CHARSETS = [
    *("UTF-8", "utf8", "UTF-16", "UTF-16LE", "utf-16be", "UTF-32", "US-ASCII", "ascii", "ISO-8859-1", "latin1", "l2"),
    *("ISO-8859-15", "windows-1252", "cp1252", "windows-1251", "IBM437", "KOI8-R", "Shift_JIS", "EUC-JP", "EUC-KR"),
    *("GBK", "GB18030", "Big5", "macintosh", "IBM037", "rot13", ""),
]


@cache
def rsa_key():
    return rsa.generate_private_key(65537, 1024)


class Calls:
    """Each method that takes no argument gives the text of an expression."""

    def __init__(self, rng):
        self.rng = rng

    def pick(self, *choices):
        return self.rng.choice(choices)

    def chance(self, share):
        return self.rng.random() < share

    def some(self, make, most=4, least=0):
        return [make() for _ in range(self.rng.randint(least, most))]

    def among(self, *texts):
        return lambda: quote(self.pick(*texts))

    def raw(self, most=6):
        alphabet = LETTERS + UNUSUAL if self.chance(0.35) else LETTERS
        return "".join(self.some(lambda: self.pick(*alphabet), most))

    def text(self):
        return quote(self.raw(self.pick(6, 6, 6, 6, 12, 90)))

    def short(self):
        return quote(self.raw(2))

    def key(self):
        return self.pick('"a"', '"b"', '"c"', '"1"', '""', '"é"', '"e\\u0301"')

    def number(self):
        if self.chance(0.15):
            return f"{self.rng.uniform(-20, 200):.{self.pick(0, 1, 3, 9)}f}"
        return self.pick(*FAR_NUMBERS) if self.chance(0.25) else self.pick(*NUMBERS)

    def small(self):
        return self.pick(*"00111222345", "-1", "-2", "-7", "9", '"1"', "1.5")

    def truth(self):
        return self.pick("true", "true", "false", '"true"', '"0"')

    def nothing(self):
        return self.pick("null", "null", "null", "tostring(null)", "tonumber(null)", "tolist(null)", "tomap(null)")

    def maker(self, depth=2):
        """Makes values that are mostly of one type."""
        if depth and self.chance(0.35):
            inner = self.maker(depth - 1)
            return self.pick(lambda: self.sequence(inner), lambda: self.mapping(inner))
        return self.pick(self.key, self.key, self.small, self.small, self.truth, self.number, self.text)

    def anything(self):
        return self.nothing() if self.chance(0.12) else self.maker()()

    def element(self, make):
        return self.marked(self.anything() if self.chance(0.08) else make(), 0.02)

    def marked(self, text, share):
        return f"sensitive({text})" if self.chance(share) else text

    def sequence(self, make=None, size=None):
        make = make or self.maker()
        size = self.rng.randint(0, 4) if size is None else size
        text = f"[{', '.join(self.element(make) for _ in range(size))}]"
        return self.pick(text, text, text, text, f"tolist({text})", f"tolist({text})", f"toset({text})")

    def mapping(self, make=None):
        make = make or self.maker()
        text = "{" + ", ".join(self.some(lambda: f"{self.key()} = {self.element(make)}", 3)) + "}"
        return self.pick(text, text, f"tomap({text})")

    def pattern(self):
        def part():
            if self.chance(0.2):
                return self.pick(*PATTERN_ODDITIES)
            return self.pick(*PATTERN_PARTS) + self.pick("", "", "", "*", "*", "+", "?", "*?", "{1,2}")

        return "".join(self.some(part, 3, 1))

    def specification(self, count):
        def verb():
            flags = "".join(self.some(lambda: self.pick(*"+- #0"), self.pick(0, 0, 1, 3)))
            width, precision = self.pick("", "", "", "3", "8", "12"), self.pick("", "", "", "", ".0", ".2", ".", ".20")
            index = self.pick("[1]", "[2]", "[0]") if self.chance(0.08) else ""
            return f"%{flags}{width}{precision}{index}{self.pick(*'vvvvsssqdddbxXoeEfffggGtz')}"

        return quote(
            "".join(verb() + self.pick("", "", "-", " é", "%%") for _ in range(count)) + self.pick(*[""] * 30, "%")
        )

    def formatted(self, wrap):
        count = self.pick(0, 1, 1, 1, 1, 2)
        makers = [self.pick(self.number, self.number, self.small, self.text, self.anything) for _ in range(count)]
        return [self.specification(count), *map(wrap, makers)]

    def address(self):
        if self.chance(0.6):
            return ".".join(self.pick("10", "10", "0", "0", "0", "1", "010", "128", "255", "192") for _ in range(4))
        return self.pick(
            *("fd00::", "::", "2001:DB8::1", "1:0:0:2:0:0:0:3", "ffff:ffff::", "1:2:3:4:5:6:7::", "::1.2.3.4"),
            *("00001::", "fe80::1%eth0", "1::2::3", "10.0.0", "256.0.0.0", "1:2:3:4:5:6:7:8", "1:0:2:3:4:5:6:7"),
        )

    def network(self):
        return quote(f"{self.address()}/{self.pick(0, 8, 8, 16, 16, 20, 24, 24, 31, 32, 33, 56, 64, 128, '016', '')}")

    def timestamp(self):
        day = self.pick("2026-01-02", "2024-02-29", "1999-12-31", "0000-01-01", "9999-12-31", "2026-11-15")
        time = self.pick("00:00:00", "12:30:59", "23:59:59", "09:05:07.75", "13:00:00.0000000019")
        zone = self.pick("Z", "Z", "+00:00", "-00:00", "+01:00", "-08:30", "+23:59")
        text = f"{day}T{time}{zone}"
        flaws = [("T", " "), ("T0", "T"), (".", ","), ("Z", "z"), ("+23", "+24"), (":59", ":60"), ("2024", "2023")]
        return quote(text.replace(*self.pick(*flaws)) if self.chance(0.3) else text)

    def duration(self):
        def part():
            amount = self.pick("1", "90", "1.5", ".25", "2.", "0", "999999999", "87600", "")
            return amount + self.pick("h", "h", "m", "m", "s", "s", "ms", "us", "µs", "ns", "d", "")

        return quote(self.pick("", "", "-", "+") + "".join(self.some(part, 2, 1)))

    def date_format(self):
        verbs = "YYYY YY M MM MMM MMMM D DD EEE EEEE h hh H HH AA aa m mm s ss Z ZZZ ZZZZ ZZZZZ"
        others = ["-", " ", ":", "-", " ", "é", "'at'", "''", "'o''c'", "'", "'a''", "Y", "T", "ZZ"]
        return quote("".join(self.some(lambda: self.pick(*verbs.split()) + self.pick("", " ", *others), 3)))

    def spoiled(self, text, signs):
        if self.chance(0.25):
            at = self.rng.randint(0, len(text))
            text = text[:at] + self.pick("", *signs) + text[at + self.pick(0, 1) :]
        return quote(text)

    def encoded(self, pack=bytes):
        raw = self.raw().encode(self.pick("utf-8", "utf-8", "utf-16", "latin-1"), "ignore")
        return self.spoiled(base64.b64encode(pack(raw)).decode(), "\n =-A")

    def json(self, depth=2):
        if depth and self.chance(0.5):
            if self.chance(0.5):
                return "[" + ",".join(self.some(lambda: self.json(depth - 1), 3)) + "]"
            return "{" + ", ".join(self.some(lambda: f"{self.key()}: {self.json(depth - 1)}", 3)) + "}"
        scalars = ["null", "true", "1", "-0", "1.50", "1E+2", "01", "NaN", '"\\ud83d"', "123456789012345678901234.5"]
        return self.pick(*scalars, json.dumps(self.raw()), json.dumps(self.raw(), ensure_ascii=False))

    def yaml(self):
        def scalar():
            return self.pick(*YAML_SCALARS)

        opening, closing = self.pick("---", "# c", "%YAML 1.1\n---"), self.pick("...", "---", "")
        forms = [
            scalar,
            lambda: f"k: {scalar()}\n{scalar()}: 1\n",
            lambda: f"- {scalar()}\n- {scalar()}\n",
            lambda: f"[{scalar()}, {{a: {scalar()}}}]",
            lambda: f"b: &b {{x: 1, z: 2}}\nm:\n  x: 0\n  <<: {self.pick('*b', '*b', '[*b]', '1')}\n  z: {scalar()}\n",
            lambda: f"k: {self.pick('|', '|-', '>', '>+')}\n  {scalar()}\n\n",
            lambda: f"{opening}\n{scalar()}\n{closing}",
        ]
        return quote(self.pick(*forms)())

    def csv(self):
        def line(fields):
            return ",".join(fields) + self.pick("\n", "\n", "\r\n", "\n\n")

        header = self.rng.sample(["a", "b", '"c,d"', "", " e"], self.pick(1, 2, 3))
        cells = ["1", "", "é", '"x""y"', '"x\r\ny"', " z ", '""']
        text = line(header) + "".join(self.some(lambda: line(self.pick(*cells) for _ in header), 2))
        return self.spoiled(self.pick(text, text.rstrip()), '",\r\n')

    def namespace(self):
        uuid = "6ba7b810-9dad-11d1-80b4-00c04fd430c8"
        forms = [uuid, f"urn:uuid:{uuid}", f"{{{uuid}}}", uuid.upper().replace("-", "")]
        return self.spoiled(self.pick("dns", "url", "oid", "x500", *forms), "-g")

    def path(self):
        return quote("".join(self.some(lambda: self.pick("a", "b.c", "/", "/", "//", ".", "..", "~", " "), 5)))

    def file(self):
        return quote(self.pick(*FILES, "d", "d/../a.txt", "./d//c.txt", "nope", "", "~/a.txt", "~x/a.txt"))

    def glob(self):
        parts = ["*", "*", "**", "**", "*.txt", "?.*", "d", "e", "[a-c].*", "[^a]*", "{a,c}.txt", "{d,t/}*", "**.txt"]
        parts += ["x\\[1].txt", "[", "{a", ".", "a.txt", ""]
        return quote("/".join(self.some(lambda: self.pick(*parts), 3, 1)))

    def template(self):
        parts = ["${a}", "${b}", "x", " ", "\n", "$${a}", "\\n", '"', "${upper(a)}", "%{if true}y%{endif}", "${~ 1 ~}"]
        parts += ["${", "%{ for x in a }${x}%{ endfor }", '${file("a.txt")}', "${try(z, 1)}"]
        return quote("".join(self.some(lambda: self.pick(*parts), 3)))

    def template_variables(self):
        return self.pick(f"{{a = {self.element(self.text)}, b = 2}}", f"{{a = {self.anything()}}}", self.mapping())

    def constraint(self, depth=2):
        if not depth or self.chance(0.35):
            return self.pick("string", "string", "number", "bool", "any", "any")
        inner = self.constraint(depth - 1)
        forms = ["list(%s)", "set(%s)", "map(%s)", "tuple([%s])", "object({a = %s})", "object({b = optional(%s)})"]
        return self.pick(*forms, *forms, "object({b = optional(%s, null)})", "object({a = optional(%s, 1)})") % inner

    def encrypted(self):
        key, formats = rsa_key(), serialization.PrivateFormat
        form = self.pick(formats.TraditionalOpenSSL, formats.PKCS8, formats.OpenSSH)
        pem = key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
        secret = key.public_key().encrypt(self.raw().encode(), padding.PKCS1v15())
        return [self.spoiled(base64.b64encode(secret).decode(), "AB"), quote(pem)]

    def signatures(self):
        """For each group of functions, what makes the list of their arguments."""

        def of(*makers):
            return lambda: [make() for make in makers]

        def alike(wrap, most=3, least=1):
            def arguments():
                make = self.maker()
                return self.some(lambda: wrap(make if self.chance(0.8) else self.maker()), most, least)

            return arguments

        def searched():
            make = self.maker(1)
            return [self.sequence(make), self.element(make)]

        def looked_up():
            make = self.maker(1)
            return [self.mapping(make), self.key(), *self.some(lambda: self.element(make), 1)]

        def paired(*makers):
            size = self.pick(0, 1, 2, 3)
            return [self.sequence(make, size) for make in makers]

        def strings():
            return self.sequence(self.pick(self.key, self.text))

        def replaced():
            old = self.pick(self.short(), quote(f"/{self.pattern()}/"), quote(f"/{self.pattern()}/"))
            parts = ["-", "é", "$1", "$0", "${1}", "$k", "${v}x", "$$", "$", "$1x", "$01", "$9", "${", "\\1"]
            return [self.text(), old, quote("".join(self.some(lambda: self.pick(*parts), 2)))]

        text, short, number, small, anything = self.text, self.short, self.number, self.small, self.anything
        sequence, mapping, network = self.sequence, self.mapping, self.network
        added_bits = lambda: self.pick("0", "1", "2", "4", "4", "8", "8", "16", "32", "40", "64")  # noqa: E731
        position = lambda: self.pick(*"01235", "15", "255", "256", "65536", "1.5", "4294967296")  # noqa: E731
        return {
            "abs ceil floor signum": of(number),
            "log pow": of(number, number),
            "max min": lambda: self.some(number, 4, 1),
            "parseint": of(
                self.among("0", "-101", "+7", "ff", "zZ", "Z", "", "-", "1_0", "0x1", " 1", "1" * 40, "-0", "٣"),
                lambda: self.pick("2", "8", "10", "16", "36", "37", "62", "63", "1"),
            ),
            "range": lambda: self.some(self.pick(small, small, number), 3, 1),
            "sum": of(lambda: sequence(number)),
            "chomp lower upper title strrev trimspace base64encode base64gzip urlencode": of(text),
            "md5 sha1 sha256 sha512 base64sha256 base64sha512": of(text),
            "startswith endswith strcontains trim trimprefix trimsuffix": of(text, short),
            "split": of(short, text),
            "indent": of(small, text),
            "substr": of(text, small, small),
            "join": lambda: [short(), *self.some(strings, 2, 1)],
            "format": lambda: self.formatted(lambda make: make()),
            "formatlist": lambda: self.formatted(lambda make: self.pick(make(), sequence(make, 2), sequence(make))),
            "regex regexall": of(lambda: quote(self.pattern()), text),
            "replace": replaced,
            "length": of(self.pick(text, sequence, mapping)),
            "alltrue anytrue": of(lambda: sequence(self.truth)),
            "chunklist element": of(sequence, small),
            "slice": of(sequence, small, small),
            "coalesce": alike(lambda make: self.pick(make(), make(), self.nothing(), '""')),
            "coalescelist concat setintersection setunion": alike(sequence),
            "setproduct": alike(sequence, 3, 2),
            "setsubtract": alike(sequence, 2, 2),
            "compact sort": of(strings),
            "contains index": searched,
            "distinct flatten reverse one tolist toset": of(sequence),
            "keys values tomap": of(mapping),
            "lookup": looked_up,
            "matchkeys": lambda: [
                *paired(self.maker(), self.pick(self.key, small)),
                sequence(self.pick(self.key, small)),
            ],
            "merge": alike(mapping, 3, 0),
            "transpose": of(lambda: mapping(strings)),
            "zipmap": lambda: paired(self.key, self.maker()),
            "tobool": of(self.truth),
            "tonumber tostring": of(number),
            "sensitive nonsensitive issensitive ephemeralasnull jsonencode yamlencode can": of(anything),
            "try": lambda: self.some(self.expression, 3, 1),
            "convert": of(anything, self.constraint),
            "base64decode": of(self.encoded),
            "base64gunzip": of(lambda: self.encoded(lambda raw: gzip.compress(raw, mtime=0))),
            "textencodebase64": of(text, self.among(*CHARSETS)),
            "textdecodebase64": of(self.encoded, self.among(*CHARSETS)),
            "urldecode": of(
                lambda: quote("".join(self.some(lambda: self.pick(*"a+é%", "%2F", "%c3%a9", "%ff", "%2"))))
            ),
            "jsondecode": of(lambda: self.spoiled(self.json(), ' ,]}"\n')),
            "yamldecode": of(self.yaml),
            "csvdecode": of(self.csv),
            "uuidv5": of(self.namespace, text),
            "rsadecrypt": self.encrypted,
            "cidrhost": of(network, lambda: self.pick("", "", "-") + position()),
            "cidrnetmask": of(network),
            "cidrsubnet": of(network, added_bits, position),
            "cidrsubnets": lambda: [network(), *self.some(added_bits)],
            "cidrcontains": of(network, lambda: self.pick(network(), quote(self.address()))),
            "formatdate": of(self.date_format, self.timestamp),
            "timeadd": of(self.timestamp, self.duration),
            "timecmp": of(self.timestamp, self.timestamp),
            "basename dirname abspath pathexpand": of(self.path),
            "file fileexists filebase64 filemd5 filesha1 filesha256 filesha512": of(self.file),
            "filebase64sha256 filebase64sha512": of(self.file),
            "fileset": of(self.among(".", ".", "d", "d/", "nope", ""), self.glob),
            "templatefile": of(self.among(*(name for name in FILES if "t" in name)), self.template_variables),
            "templatestring": of(self.template, self.template_variables),
        }

    def arguments(self, name):
        arguments = next(make for names, make in self.signatures().items() if name in names.split())()
        arguments = [self.anything() if self.chance(0.07) else each for each in arguments]
        if self.chance(0.03):
            arguments = self.pick(arguments[:-1], [*arguments, self.anything()])
        return arguments

    def call(self, name):
        arguments = self.arguments(name)
        if name == "convert":
            return f"convert({', '.join(arguments)})"
        arguments = [self.marked(each, 0.05) for each in arguments]
        if name == "templatestring" and arguments and self.chance(0.8):
            return f"[for t in [{arguments[0]}] : templatestring({', '.join(['t', *arguments[1:]])})][0]"
        if arguments and name not in ("try", "can") and self.chance(0.03):
            return f"{name}({self.marked('[' + ', '.join(arguments) + ']', 0.2)}...)"
        return f"{name}({', '.join(arguments)})"

    def expression(self, depth=2):
        """Operators, conditionals, loops and the like."""
        if not depth:
            return self.marked(self.pick(self.anything(), self.anything(), "[][0]", 'tonumber("x")'), 0.08)

        def inner():
            return f"({self.expression(self.rng.randrange(depth))})"

        def mostly(make):
            return self.marked(make(), 0.08) if self.chance(0.75) else inner()

        def collection():
            return mostly(self.pick(self.sequence, self.mapping))

        make = self.maker()
        forms = [
            lambda: f"{mostly(self.number)} {self.pick(*'+-*/%<>', '<=', '>=', '==')} {mostly(self.number)}",
            lambda: f"{mostly(self.truth)} {self.pick('&&', '||')} {inner() if self.chance(0.4) else self.truth()}",
            lambda: f"{mostly(make)} {self.pick('==', '!=')} {mostly(make)}",
            lambda: f"{self.pick('!', '-')}{mostly(self.pick(self.truth, self.number))}",
            lambda: f"{mostly(self.truth)} ? {mostly(make)} : {mostly(make)}",
            lambda: f"{mostly(self.truth)} ? {inner()} : {inner()}",
            lambda: f"[{inner()}, {inner()}]",
            lambda: f"{{({mostly(self.key)}) = {inner()}}}",
            lambda: f"{collection()}[{mostly(self.pick(self.key, self.small))}]",
            lambda: f"{collection()}{self.pick('.a', '[*]', '[*].a', '[*][0]', '.*.a')}",
            lambda: f"[for k, v in {collection()} : [k, v] if {self.pick('v != 1', 'k != 0', mostly(self.truth))}]",
            lambda: f"{{for k, v in {collection()} : {self.pick('k', 'v', inner())} => v{self.pick('', ' ...')}}}",
            lambda: f'"a${{{mostly(self.text)}}}%{{if {mostly(self.truth)}}}${{{mostly(self.number)}}}%{{endif}}"',
            lambda: f'"%{{for v in {collection()}}}${{v}},%{{endfor}}"',
        ]
        return self.pick(*forms)()
