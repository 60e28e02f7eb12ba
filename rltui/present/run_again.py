"""Shell commands that start a run again from the code that it had, in a new folder so that no file is overwritten."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Iterator

from rltui.model import Code, CodeFile, Run, printable
from rltui.model.secrets import MASK


def run_again(run: Run) -> tuple[str, list[str]]:
    """The commands, which print the caveats first, and those caveats."""
    code, command = run.code, list(run.command)
    caveats = [] if command else ["the command is unknown"]
    steps = []
    if code and (_commit(code) or code.files):
        steps = ['cd "$(mktemp -d ./rerun-XXXXXX)"', *_restoring(code, caveats)]
        folder = code.folder or "."
        if not _is_inside(folder) or code.folder is None:
            folder = "."
            caveats.append("the folder in which it was started is unknown, or outside the project")
        if folder != ".":
            steps += [f"mkdir -p {_word('./' + folder)}", f"cd {_word('./' + folder)}"]
        command = [_script_here(word, run, code, folder) for word in command]
    else:
        caveats.append("the code is unknown, so this runs it as it is now")
    if command:
        steps.append(" ".join(map(_word, command)))
    if any(MASK in step for step in steps):
        caveats.insert(0, f"a secret is masked: put it back in place of {MASK}")
    # An interactive zsh knows no comments, so each caveat is a command.
    notes = [f"printf '%s\\n' {_word('rltui: ' + printable(caveat))} >&2" for caveat in caveats]
    return "\n".join(["(", "set -e", *notes, *steps, ")"]), caveats


def _commit(code: Code) -> str:
    """It may come from a log, and git would take some texts for options."""
    return code.commit if code.commit and re.fullmatch(r"[0-9a-f]{7,64}", code.commit) else ""


def _restoring(code: Code, caveats: list[str]) -> Iterator[str]:
    commit = _commit(code)
    by_git = bool(commit) and (code.patch is not None or code.edited is False)
    if not commit:
        caveats.append("no commit is known, so only the files that were kept are restored")
    else:
        yield f"git worktree add --detach . {commit}"
        if not by_git:
            caveats.append("edits to files that were not kept are unknown")
    if commit and code.patch and (patch := _text("the patch", code.patch, caveats)).strip():
        yield f"{_printing(patch)} | git apply"
    for path, file in code.files.items():
        text, target = _text(path, file, caveats), _word(f"./{path}")
        if not _is_inside(path):
            caveats.append(f"{path} lies outside the project and is not restored")
        elif (not by_git or code.source != "process") and (text or path.endswith("__init__.py")):
            if folder := posixpath.dirname(path):
                yield f"mkdir -p {_word('./' + folder)}"
            # A tracker's patch leaves out the files that git does not know.
            guard = f"test -e {target} ||" if by_git else f"rm -f {target};"
            yield f"{guard} {_printing(text)} > {target}"
    # An editable install would otherwise supply its packages as they are now.
    packages = {posixpath.dirname(path) for path in code.files if path.endswith("/__init__.py") and _is_inside(path)}
    for root in sorted(set(map(posixpath.dirname, packages)) - packages):
        yield f'export PYTHONPATH="$PWD"{_word("/" + root)}"${{PYTHONPATH:+:$PYTHONPATH}}"'
    caveats += code.left_out


def _text(name: str, file: CodeFile, caveats: list[str]) -> str:
    if file.unsure:
        caveats.append(f"{name} changed after the run began, so the run may have had another text")
    try:
        return file.read()
    except OSError as error:
        caveats.append(f"{name} cannot be restored: {error.strerror or error}")
        return ""


def _is_inside(path: str) -> bool:
    return not path.startswith("/") and {"..", ".git"}.isdisjoint(path.lower().split("/"))


def _script_here(word: str, run: Run, code: Code, folder: str) -> str:
    """A script that was named by its full path would be run as it is now."""
    script = next(iter(code.files), "")
    if word == run.program and word.startswith("/") and word.endswith(f"/{script}") and _is_inside(script):
        return "./" + posixpath.relpath(f"/{script}", f"/{folder}")
    return word


def _word(text: str) -> str:
    return shlex.quote(text) if printable(text) == text else f'"$({_printing(text)})"'


def _printing(text: str) -> str:
    """A command that prints the text exactly, and holds nothing that a terminal or a shell's history would act on."""

    def escaped(found: re.Match[str]) -> str:
        sign = found[0]
        if sign not in "\\!" and printable(sign) == sign:
            return sign
        data = sign.encode(errors="surrogateescape" if "\udc80" <= sign <= "\udcff" else "replace")
        return {"\\": "\\\\", "\t": "\\t"}.get(sign) or "".join(f"\\0{byte:03o}" for byte in data)

    return "printf %b " + shlex.quote(re.sub(r"[^\n -~]|\\|!(?![ =])", escaped, text))
