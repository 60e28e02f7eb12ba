"""Whether runs had the same code, by the fingerprints of their own files. No text is loaded here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rltui.analysis.runs import parted, per_run
from rltui.model import Run, printable
from rltui.vocabulary.edits import is_for_training

CODE = "code:"  # before a file's path, in the key of a difference
_SCRIPT = ""  # stands for its path, so that a script which was copied and edited is held against the original
_DIGITS = 7  # of a fingerprint, as git shortens a commit


@per_run
def versions(run: Run) -> dict[str, str]:
    """The fingerprint of each file that the run is sure to have had, by path."""
    files = run.code.files if run.code else {}
    return {
        path if place else _SCRIPT: file.fingerprint[:_DIGITS]
        for place, (path, file) in enumerate(files.items())
        if file.fingerprint and not file.unsure
    }


@per_run
def edits(run: Run) -> dict[str, str] | None:
    """What its saved patch does to each file that was not kept whole. None where that is unknown."""
    code = run.code
    if code and code.patch:
        return {path: version[:_DIGITS] for path, version in code.patch.edits if path not in code.files}
    # A tracker that saves the script saves a patch too, if there is one.
    return {} if code and (code.edited is False or (code.files and code.edited is None)) else None


def _edited_files(runs: Sequence[Run]) -> Iterator[tuple[str, dict[str, str]]]:
    """Patches are compared only on one commit, since a later commit may hold the same edit."""
    known = [(run.name, run.code, own) for run in runs if run.code and (own := edits(run)) is not None]
    for path in dict.fromkeys(path for _, _, own in known for path in own):
        sources = {code.source for _, code, own in known if path in own}
        alike = [(name, code, own.get(path)) for name, code, own in known if code.source in sources]
        states = {(code.commit, version) for _, code, version in alike}
        if len(states) > len({commit for commit, _ in states}):
            yield path, {name: version or f"as in {(code.commit or 'git')[:_DIGITS]}" for name, code, version in alike}


def changed_files(runs: Sequence[Run]) -> Iterator[tuple[str, dict[str, str]]]:
    """A key for each file that is known to differ, and its versions by run name.

    Only what one source kept is compared, since another may have kept other files, or at another time.
    """
    sources = parted(filter(versions, runs), lambda run: run.code and run.code.source)
    for source, own in sources.items():
        table: dict[str, dict[str, str]] = {}
        for run in own:
            for path, version in versions(run).items():
                table.setdefault(path, {})[run.name] = version
        scripts = {next(iter(run.code.files)) for run in own if run.code}
        script = scripts.pop() if len(scripts) == 1 else "script"
        suffix = f" ({source})" if len(sources) > 1 else ""
        for path, values in table.items():
            if len(set(values.values())) > 1:
                yield CODE + (path or script) + suffix, values
    yield from ((CODE + path, values) for path, values in _edited_files(runs) if is_for_training(path))


def by_code(runs: Sequence[Run]) -> list[list[Run]]:
    """Where there are several versions, a run of which it is unknown joins none of them."""
    changed = [values for _, values in changed_files(runs)]
    return list(parted(runs, lambda run: tuple(values.get(run.name) for values in changed)).values())


def code_doubt(runs: Sequence[Run]) -> str:
    """A hint that their code may differ although no file is known to. Empty if there is none."""
    codes = [run.code for run in runs if run.code]
    if any(file.unsure for code in codes for file in code.files.values()):
        return "a file changed after a run began, so their code may differ"
    texts = {
        (code.source, path, file.digest) for code in codes for path, file in code.files.items() if not file.fingerprint
    }
    if len(texts) > len({text[:2] for text in texts}):
        return "their saved files differ, so their code may too"
    if path := next((path for path, _ in _edited_files(runs) if not is_for_training(path)), None):
        return f"their uncommitted edits to {printable(path)} differ, so their code may too"
    if all(map(versions, runs)) and len({code.source for code in codes}) == 1:
        return ""
    if len({code.commit for code in codes if code.commit}) > 1:
        return "their commits differ, so their code may too"
    patches = {code.patch and code.patch.digest for code in codes if code.patch or code.edited is False}
    if len(patches) > 1 and not any(_edited_files(runs)):
        return "their uncommitted edits differ, so their code may too"
    return ""
