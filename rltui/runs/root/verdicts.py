"""What became of the files under one given path, for those who miss a run."""

from __future__ import annotations

from collections.abc import Iterator

from rltui.runs.root import Root
from rltui.runs.snapshot import Verdict
from rltui.scan.claiming import UNKNOWN_WORDING


def unread(root: Root) -> tuple[Verdict, ...]:
    """The files that look like results and were not read."""
    tree = root.open().tree
    found = dict(tree.unread_results())
    for path, file in tree.files.items():
        # Beside a run's own logs, such text is only that run's console.
        if not tree.only and file.why_not == UNKNOWN_WORDING and not (path in root.adopted or root.runs_beside(path)):
            found[path] = UNKNOWN_WORDING
    return tuple(Verdict(root.addresses.key(path), None, why) for path, why in found.items())


def verdicts(root: Root) -> Iterator[Verdict]:
    if not root.scanner:
        return
    tree, shown = root.scanner.tree, root.addresses.shown
    for path, file in tree.files.items():
        beside = root.runs_beside(path)
        own = [run for run in beside if any(one.path == root.real_path(path) for one in run.origins)]
        runs = [run.name for run in own or beside]
        if runs and file.content:
            yield Verdict(shown(path), file.content.format.name, ", ".join(runs))
        elif path in root.adopted:
            yield Verdict(shown(path), None, "the console of several runs, which each show its end")
        elif path in root.model_files:
            yield Verdict(shown(path), None, "a saved model, which serves the run that started with it")
        elif not tree.only or path == root.path:
            lone = file.content and file.info.size and file.content.claim.whole
            yield Verdict(shown(path), None, "config with no run beside it" if lone else file.why_not)
    for path, kind, place in root.library.files(tree):
        whose = ", ".join(run.name for run in root.planned[place].runs) if place in root.planned else ""
        yield Verdict(shown(path), kind if whose else None, whose or f"a {kind} that belongs to no one run")
    yield from (Verdict(shown(path), None, reason) for path, reason in tree.passed_over())
