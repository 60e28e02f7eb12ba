"""Masking credentials in source files. In Python only a literal can be one, so the code around it stays as it is."""

from __future__ import annotations

import posixpath
import re

from rltui.model.secrets import MASK, is_secret, is_secret_name, masked_text
from rltui.model.text import regex

_SECRET_FILE = regex(
    r"\.env.*|.*\.(?:env|pem|key|p12|pfx)|[._]netrc|\.(?:pgpass|pypirc|npmrc)|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|(?:.*[._-])?(?:secrets?|credentials?|passwords?|api_?keys?)(?:\.\w+)?",
    re.IGNORECASE,
)
_LITERAL = regex(
    r"(?P<comment>#.*)|(?P<number>\b\d{6,}\b)"
    r"""|(?P<long>"{3}|'{3})(?P<lines>(?:\\[\s\S]|[^\\])*?)(?:(?P=long)|\\?\Z)"""
    r"""|(?P<short>["'])(?P<line>(?:\\[\s\S]|[^\\\n])*?)(?:(?P=short)|\\?$)""",
    re.MULTILINE,
)
_NEAR = 160  # characters before a literal in which its name is looked for
# The ways in which the text before a literal gives it a name. Each ends where the literal's prefix or quote begins.
_NAMINGS = (
    r"""(\w+)["']?\]?\s*(?::=|[=!]?=|:)""",  # an assignment, a keyword, a comparison or an entry
    r"(\w+)\s*:[\w\[\]|., ]+=",  # with an annotation
    r"""(?:getenv|get|setdefault)\(\s*["'](\w+)["']\s*,""",  # the fallback for a variable of the environment
    r"""["'](--[\w-]+)["']\s*,(?:(?:(?!["']--)[^()])*default\s*=)?""",  # an option's value or default
    r"(\w+)\s*(?::[\w\[\]|., ]+)?=[^=\n]*\b(?:or|else|default\s*=)",
)
_NAMED = [regex(rf"(?<!\w){naming}[\s(\\]*[rbfuRBFU]{{0,2}}\Z") for naming in _NAMINGS]
# As in `auth=("me", ...)`, `HTTPBasicAuth("me", ...)` and `login("me", ...)`.
_AFTER_USER = regex(r"(?i)(?:auth|login)\s*=?\s*\([^(),]+,\s*[rbfu]{0,2}\Z")
_SIGN = regex(r"key|token|pass|pwd|secret|credential|auth|hook|dsn|bearer|cookie|login|sig")
_FIELD = regex(r"(\{[\w.\[\]()!:]*\}|%(?:\(\w+\))?s)")  # filled in when the program runs
_NO_SECRET = regex(rf"^(?:Bearer|Basic|Token) |^\s+|\s+$|{_FIELD.pattern}")
_PRIVATE_KEY = regex(r"(?<=PRIVATE KEY-----)(?:[\s\"']|\\n)*[\w+/=]{40}[^-]*")
_KEY_LINE = regex(r"[A-Za-z0-9+/=]{8,}")


def is_secret_file(path: str) -> bool:
    """Whether it is by its name a file for credentials, of which nothing is kept."""
    return bool(_SECRET_FILE.fullmatch(posixpath.basename(path)))


def masked_source(text: str, path: str = ".py") -> str:
    """A file's text with its lines in place. Python stays valid."""
    text = _PRIVATE_KEY.sub(lambda found: _KEY_LINE.sub(MASK, found[0]), text)
    if not path.endswith(".py"):
        return "\n".join(map(masked_text, text.split("\n")))
    return _LITERAL.sub(_masked_literal, text)


def _masked_literal(found: re.Match[str]) -> str:
    if found["comment"]:  # often a line of code that was switched off
        return "#" + _masked_prose(masked_source(found[0].replace("#", "\0")[1:]).replace("\0", "#"))
    before = found.string[max(found.start() - _NEAR, 0) : found.start()]
    names = [named[1] for naming in _NAMED if (named := naming.search(before))] if _SIGN.search(before.lower()) else []
    names += ["password"] if _AFTER_USER.search(before) else []
    if found["number"]:
        return f'"{MASK}"' if any(map(is_secret_name, names)) else found[0]
    quote, value = found["long"] or found["short"], found["lines"] or found["line"] or ""
    if any(is_secret(name, _NO_SECRET.sub("", value)) for name in names) and not value.startswith("-"):
        shown = MASK + ("\n" if found["long"] else "\\\n") * value.count("\n")
    else:
        shown = _masked_prose(value)
    return quote + shown + found[0][len(quote) + len(value) :]


def _masked_prose(text: str) -> str:
    return "".join(part if at % 2 else masked_text(part) for at, part in enumerate(_FIELD.split(text)))
