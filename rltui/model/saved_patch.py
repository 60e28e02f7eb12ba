"""Masking credentials in a patch that git wrote, so that it still applies."""

from __future__ import annotations

import re

from rltui.model.secrets import masked_text
from rltui.model.source_secrets import is_secret_file, masked_source


def masked_patch(patch: str) -> str:
    return "".join(map(_masked_file, re.split(r"(?m)^(?=diff --git )", patch)))


def _masked_file(section: str) -> str:
    header, *hunks = re.split(r"(?m)^(?=@@ )", section)
    path = header.partition("\n")[0].rpartition(" b/")[2].strip('"\r')
    if is_secret_file(path):
        return f"# {path} is left out, as a file for credentials\n"
    return masked_source(header, "") + "".join(_masked_hunk(hunk, path) for hunk in hunks)


def _masked_hunk(hunk: str, path: str) -> str:
    """It may begin inside a long literal, so each line is also masked by itself, and each word as prose."""
    lines = hunk.split("\n")
    texts = masked_source("\n".join(line[1:] for line in lines), path).split("\n")
    masked = (line[:1] + masked_source(text, path) for line, text in zip(lines, texts, strict=True))
    return re.sub(r"[^\s=]+", lambda word: masked_text(word[0]), "\n".join(masked))
