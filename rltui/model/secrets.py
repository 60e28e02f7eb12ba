"""Masking credentials: by the words of a name, by the syntax of URLs and headers, and by the shape of a random token.

The model's own types call this as they take text in, so no reader and no output has to. Every pattern looks a bounded
way ahead or consumes what it has looked at, which keeps the work linear.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rltui.model.text import regex

MASK = "********"
_NAME, _VALUE = 80, 200  # characters of each that are enough to judge it

# These match the end of a name that is written as lower_case_words.
_SECRET_NAME = regex(
    r"(?:pass_?(?:word|wd|phrase)|secret|credential|authorization|webhook(?:_url)?"
    r"|(?:api|access|secret|private|signing|encryption|license|wandb)_?key(?:_id)?"
    r"|(?:db|smtp|mail|user|admin|proxy|redis)_(?:pass|pwd)"
    r"|(?:hf|hub|api|auth|access|refresh|session|bearer|github|slack|bot|wandb)_?token)s?(?:$|/)"
)
# `sort_key` and `eos_token` are ordinary settings, so these are secret only with a value that looks generated.
_DOUBTFUL_WORDS = ("token", "key", "auth", "pass", "pwd", "dsn", "bearer", "cookie", "login", "sig", "signature")
_DOUBTFUL_NAME = regex(rf"(?:{'|'.join(_DOUBTFUL_WORDS)})s?$")
_PUBLIC_NAME = regex(r"(?:^|[_/])(?:id|uuid|hash|sha\d*|commit|revision|digest|checksum|fingerprint)$")
_WORD_GAP = regex(r"(?<=[a-z\d])(?=[A-Z])|[-\s]+")

_NO_VALUE = regex(r"(?i:none|null|true|false)|\$\{.*|<.*>|\[\s*\]|-?\d{0,3}|-?\d*\.\d+(?:e[-+]?\d+)?")
_COUNT_OR_MARK = regex(r"\d+(?:\.\d+)?[a-z]{0,2}|[^\w-].*")  # such as `token: 12ms` and `token: [SEP]`
_LONG_WORD = regex(r"[A-Za-z0-9]{12,}")

_SIGNS = (*_DOUBTFUL_WORDS, "secret", "credential", "webhook")
# The end of a name and the gap before its value, as in JSON, code, a query, a table, a quoted command or a header.
# It is matched in lower case, which is several times quicker than ignoring case.
_NAME_END = regex(
    rf"(?:{'|'.join(_SIGNS)}|pass(?:word|wd|phrase)|authorization)s?(?:[_-](?:id|url))?"
    r"""(?P<gap>(?:\\?["'])?(?:[ \t]{0,80}(?P<sign>[=:|│]|\.{3,80})[ \t]{0,80}|,? ))"""
    r"""(?P<opening>\\?["']|\[)?(?:(?:bearer|basic|token) )?"""
)
_NAME_START = regex(r"[\w./-]*")  # matched backwards
_BARE_VALUE = regex(r"""[^\s"'&,;|)}\]]*""")
_ENCLOSED_VALUE = {'"': regex(r'[^"\\\n]*'), "'": regex(r"[^'\\\n]*"), "[": regex(r"[^\]\n]*")}

# A password may hold `/` and `@`. A port is none, and nor is the tag of a container's image.
_URL_PASSWORD = regex(r"""(://[^\s/:@\["']{0,200}:)(?!\d*/)[^\s"']{1,200}?(?=@(?!sha256:|[^\s@/"',]{0,100}@))""")
_URL_USER = regex(r"(://)([\w.~-]{12,200})(?=[:@][^\s/]{0,200}(?<=@))")
_HOOK_PATH = regex(r"(://[\w./@-]{0,100}?hook[\w./@-]{0,200}/)([\w-]{12,})")  # the address itself is the credential

_SHORTEST = 20  # characters of a token
_ALPHANUMERIC_AS_A = bytes(ord("a" if bytes([code]).isalnum() else " ") for code in range(256))
_WORD = regex(r"[A-Za-z0-9_+-]{20,}(?:\.[\w-]{20,}){0,2}")  # with the further parts of a JSON web token
_PREFIXES = ("sk-", "xoxa-", "xoxb-", "xoxp-", "glpat-", "github_pat_", "wandb_v1_", "AIza", "eyJ")
_ISSUED = regex(
    r"(?<![A-Za-z0-9])(?:(?:hf|gh[pousr])_[A-Za-z0-9]{30}|A[KS]IA[0-9A-Z]{16})"
    rf"|^(?:{'|'.join(_PREFIXES)})[\w-]{{17}}"
)
_UNBROKEN = regex(r"[A-Za-z0-9]{24,}")
_CHANGE_OF_CASE = regex(r"[a-z]\d*[A-Z]")
_SYLLABLES = regex(r"[A-Z]?[a-z]{3,}|[A-Z]{5,}")
_HEX_KEY = regex(r"[0-9a-f]{40}")  # W&B's keys look like commits
_OPTION = regex(r"--?[A-Za-z][\w.:/-]*")
_SETTING = regex(r"([-+]{0,2}[A-Za-z_][\w.:@/-]*=)(.+)", re.DOTALL)


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    """Whether all that is kept under this name is secret."""
    return bool(_SECRET_NAME.search(_words(name[-_NAME:])))


def is_secret(name: str, value: str) -> bool:
    """Whether the name gives the value away as a secret."""
    words, value = _words(name[-_NAME:]), value[:_VALUE]
    if is_secret_name(name):
        return not _NO_VALUE.fullmatch(value)
    if not _DOUBTFUL_NAME.search(words) or _NO_VALUE.fullmatch(value):
        return False
    is_bare_token = words.rpartition("/")[2] == "token"
    return _looks_generated(value) or (is_bare_token and not _COUNT_OR_MARK.fullmatch(value))


def masked_value(name: str, value: str) -> str:
    """The text of a setting."""
    if is_secret(name, value):
        return MASK
    if _PUBLIC_NAME.search(_words(name[-_NAME:])) and _UNBROKEN.fullmatch(value):
        return value
    return masked_text(value)


def masked_text(text: str) -> str:
    """Any text, such as a line of a console or a traceback."""
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
        text = _URL_USER.sub(_mask_if_generated, text)
        text = _HOOK_PATH.sub(_mask_if_generated, text)
    if any(map(text.lower().__contains__, _SIGNS)):
        text = "".join(_without_named_values(text))
    # Most text has no token, which these two show far sooner than a look at each word does.
    has_stretch = b"a" * _SHORTEST in text.encode(errors="replace").translate(_ALPHANUMERIC_AS_A)
    if has_stretch or any(map(text.__contains__, _PREFIXES)):
        text = _WORD.sub(_mask_if_token, text)
    return text


def masked_words(words: Sequence[str], is_command: bool) -> list[str]:
    """A list in which an option names the word after it. In a command, a bare word of a key's shape counts too."""
    shown, option = [], ""
    for word in words:
        is_option = bool(_OPTION.fullmatch(word))
        if is_option and word.startswith("--"):
            shown.append(word)
        elif is_secret(option, word) or (is_command and not option and _HEX_KEY.fullmatch(word)):
            shown.append(MASK)
        elif setting := _SETTING.fullmatch(word):
            shown.append(setting[1] + masked_value(setting[1][:-1], setting[2]))
        else:
            shown.append(masked_value(option, word))
        option = word if is_option else ""
    return shown


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return _WORD_GAP.sub("_", name.lstrip("-+")).lower().replace(".", "/")


def _without_named_values(text: str) -> Iterator[str]:
    done = 0
    lower = text.replace("İ", "I").lower()  # that letter alone would change the length
    for found in _NAME_END.finditer(lower):
        if found.start() < done:
            continue
        start, name_end = found.end(), found.start("gap")
        name = _run_of(_NAME_START, text[max(name_end - _NAME, 0) : name_end][::-1])[::-1]
        pattern = _ENCLOSED_VALUE[found["opening"][-1]] if found["opening"] else _BARE_VALUE
        value = _run_of(pattern, text[start : start + _VALUE])
        is_prose = not found["sign"] and not name.startswith("--")  # as in "the password is wrong"
        is_list = found["opening"] == "["
        if is_secret("key" if is_prose or (is_list and not is_secret_name(name)) else name, value):
            yield text[done:start] + MASK
            done = start + len(_run_of(pattern, text, start))
    yield text[done:]


def _run_of(pattern: re.Pattern[str], text: str, start: int = 0) -> str:
    found = pattern.match(text, start)
    return found[0] if found else ""


def _looks_generated(value: str) -> bool:
    """Whether it is one word, with a long stretch that is neither a number nor made of words."""
    stretches = [] if " " in value else _LONG_WORD.findall(value)
    return any(_is_random(one) or not (one.isalpha() or one.isdigit()) for one in stretches)


def _is_random(stretch: str) -> bool:
    """Random letters rise to a capital about every fifth place, and few of them stand in rows of one case.

    A hash has one case, and a name such as `Qwen2VLForConditionalGeneration` is mostly such rows.
    """
    in_syllables = sum(map(len, _SYLLABLES.findall(stretch)))
    return len(_CHANGE_OF_CASE.findall(stretch)) >= max(len(stretch) // 12, 2) and in_syllables < 0.65 * len(stretch)


def _mask_if_generated(found: re.Match[str]) -> str:
    return found[1] + MASK if _looks_generated(found[2]) else found[0]


def _mask_if_token(found: re.Match[str]) -> str:
    word = found[0]
    return MASK if _ISSUED.search(word) or any(map(_is_random, _UNBROKEN.findall(word))) else word
