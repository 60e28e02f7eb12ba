"""Tables of results as plain text, Markdown and LaTeX. Whatever a name from a log holds, it stays text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rltui.analysis.study.results import Verdict
from rltui.analysis.wording import number
from rltui.model import printable
from rltui.model.text import regex
from rltui.present.listing import as_text

SIGNS = {"best": "*", "close": "~"}
# What Markdown, or GitHub on top of it, would act on: an underscore inside a word is plain.
_MARKUP = regex(r"[\\`*\[\]<>|~&$!@]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
_LATEX = {sign: "\\" + sign for sign in "{}$&#_%"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "ß": r"\ss{}",
    # At the start of a row these would be read as arguments of the `\\` before it.
    "[": "{[}",
    "*": "{*}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_GREEK = regex(r"GREEK SMALL LETTER ((?!OMICRON)[A-Z]+)")


@dataclass(frozen=True)
class Datum:
    """A cell of a table: a text, or a number with its interval."""

    text: str = ""
    value: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: Verdict | None = None
    flagged: bool = False  # something went wrong with its runs

    @property
    def figure(self) -> str:
        return printable(self.text) if self.value is None else number(self.value)

    @property
    def interval(self) -> str:
        return "" if self.low is None else f"[{number(self.low)}, {number(self.high)}]"

    def plain(self) -> str:
        marks = SIGNS.get(self.verdict or "", "") + "!" * self.flagged
        return " ".join(filter(None, (self.figure, self.interval, marks)))


@dataclass(frozen=True)
class Sheet:
    header: Sequence[str]
    rows: Sequence[Sequence[Datum]]
    totals: Sequence[Sequence[Datum]] = ()  # rows under a rule
    words: Sequence[int] = (0,)  # the columns that hold no numbers

    def plain(self) -> tuple[list[str], list[list[str]]]:
        return list(self.header), [[cell.plain() for cell in row] for row in (*self.rows, *self.totals)]

    def text(self) -> str:
        return as_text(*self.plain())

    def without_blank_notes(self) -> Sheet:
        """The notes are the last column."""
        if any(row[-1].text for row in self.rows):
            return self
        return replace(self, header=self.header[:-1], rows=[row[:-1] for row in self.rows])


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))


def markdown(sheet: Sheet) -> str:
    def cell(one: Datum) -> str:
        around = {"best": "**", "close": "*"}.get(one.verdict or "", "")
        parts = (around + markdown_text(one.figure) + around, markdown_text(one.interval), "†" * one.flagged)
        return " ".join(filter(None, parts))

    rule = ["---" if at in sheet.words else "---:" for at in range(len(sheet.header))]
    rows = [map(markdown_text, sheet.header), rule, *(map(cell, row) for row in (*sheet.rows, *sheet.totals))]
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def latex_text(text: str) -> str:
    """ASCII that pdflatex compiles with no package. A character that it has no glyph for shows as its code point."""
    return re.sub(r"-(?=-)", "-{}", "".join(map(_latex_sign, unicodedata.normalize("NFC", printable(text)))))


def _latex_sign(sign: str) -> str:
    if sign in _LATEX or sign.isascii():
        return _LATEX.get(sign, sign)
    letter, *accents = list(unicodedata.normalize("NFD", sign))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    if greek := _GREEK.fullmatch(unicodedata.name(sign, "")):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$" if "α" <= sign <= "ω" else f"(U+{ord(sign):04X})"
    return f"(U+{ord(sign):04X})"


def latex(sheet: Sheet, caption: str) -> str:
    """A `table` for booktabs."""

    def signed(text: str) -> str:
        return re.sub(r"(?<!e)-", "$-$", text)

    def cell(one: Datum) -> str:
        text = latex_text(one.text) if one.value is None else signed(one.figure)
        if command := {"best": "textbf", "close": "underline"}.get(one.verdict or ""):
            text = f"\\{command}{{{text}}}"
        return text + r"$^\dagger$" * one.flagged + f" {{\\tiny {signed(one.interval)}}}" * bool(one.interval)

    def section(rows: Sequence[Sequence[Datum]]) -> list[str]:
        return [r"\midrule", *(" & ".join(map(cell, row)) + r" \\" for row in rows)] if rows else []

    # The Atari suite's 57 rows, or six columns with intervals, then still fit on a page.
    size = r"\scriptsize" if len(sheet.rows) > 30 or len(sheet.header) > 5 else r"\small"
    columns = "".join("l" if at in sheet.words else "r" for at in range(len(sheet.header)))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}. With graphicx, a table that is too wide shrinks to fit.",
            r"\begin{table}",
            rf"\centering{size}\setlength{{\tabcolsep}}{{4pt}}",
            rf"\caption{{{latex_text(caption)}}}\smallskip",
            r"\sbox0{%",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(latex_text, sheet.header)) + r" \\",
            *section(sheet.rows),
            *section(sheet.totals),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0",
            r"\end{table}",
        ]
    )
