"""The keys that write to runs' records: tag, note, title, hide, join and split; and the one that pools seeds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from rltui import userdata
from rltui.analysis.compare.pooling import repeats, split
from rltui.model import Run, printable
from rltui.present.describe import describe_pieces
from rltui.runs.trainings import resumes
from rltui.runs.trainings.resumes import has_restart
from rltui.ui.looks import plural
from rltui.ui.pages.text import TextPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.correcting import store
from rltui.ui.parts.dialogs import Choice, Picker, Prompt
from rltui.userdata import RecordError, checked_text, corrections, split_tags


def _label(what: str, runs: Sequence[Run]) -> str:
    return f"{what} of {len(runs)} runs" if len(runs) > 1 else what


def _ask_for_tags(context: Context, runs: Sequence[Run]) -> None:
    """The prompt starts with the tags that all of them have. Those that only some have are left alone."""
    shared = [tag for tag in runs[0].tags if all(tag in run.tags for run in runs)]
    known = sorted({tag for run in context.run_list.runs for tag in run.tags})
    first = printable("".join(f"{tag}, " for tag in shared))

    def accept(text: str) -> None:
        before, after = split_tags(first), split_tags(text)
        add = [tag for tag in after if tag not in before]
        remove = [tag for tag in shared if not set(split_tags(printable(tag))) <= set(after)]
        if add or remove:
            for run in runs:
                userdata.retag(run, add, remove)

    def complete(text: str) -> list[str]:
        typed = text.rpartition(",")[2].lstrip()
        start = text[: len(text) - len(typed)]
        return [start + printable(tag) for tag in known if tag.startswith(typed) and f"{tag}," not in start]

    context.ask(Prompt(_label("tags", runs), first, accept, lambda: "commas between them", complete=complete))


def _ask_for_text(context: Context, runs: Sequence[Run], name: str) -> None:
    """`name` is "note" or "title"."""
    texts = {getattr(run, name) or "" for run in runs}
    first = printable(" ".join(texts.pop().splitlines())) if len(texts) == 1 else None

    def accept(text: str) -> None:
        value = checked_text(name, text)
        if text != (first or ""):
            for run in runs:
                userdata.remember(run, **{name: value})

    hint = "they differ now" if first is None else "empty removes it"
    context.ask(Prompt(_label(name, runs), first or "", accept, lambda: hint))


def _toggle_hidden(context: Context, runs: Sequence[Run]) -> None:
    run_list, hide = context.run_list, not all(run.hidden for run in runs)
    try:
        for run in runs:
            userdata.remember(run, hidden=hide)
    except RecordError as error:
        return context.say(printable(str(error)), "bad")
    if hide and not run_list.shows_hidden:
        gone = {run.key for run in runs}
        context.state.selection[:] = [key for key in context.state.selection if key not in gone]
    key = context.keymap.told("show_hidden", "table")
    undo = "" if run_list.shows_hidden else f"; {key} on the table shows them"
    return context.say(
        f"Hid {plural(len(runs), 'run')}{undo}." if hide else f"Brought back {plural(len(runs), 'run')}."
    )


# The actions that apply to several runs at once.
OF_CHOSEN: dict[str, Callable[[Context, Sequence[Run]], None]] = {
    "tag": _ask_for_tags,
    "note": partial(_ask_for_text, name="note"),
    "title": partial(_ask_for_text, name="title"),
    "hide": _toggle_hidden,
}


def ask_to_join(context: Context, run: Run) -> None:
    run_list = context.run_list
    selected = [run_list.reports[key].run for key in run_list.selected()]

    def joining(text: str, runs: Sequence[Run], done: str = "Joined.") -> Choice:
        return Choice(text, "", partial(store, context, partial(resumes.join, runs), done))

    choices = [joining(f"Join the {len(selected)} selected runs", selected)] if len(selected) > 1 else []
    if run.pieces:
        why = "\n\n".join(describe_pieces(run))
        choices += [
            Choice("Show what was joined, and why", "", lambda: context.show(TextPage(context, "Joined pieces", why))),
            Choice(f"Split into its {len(run.pieces)} pieces", "", partial(_split, context, run)),
        ]
    elif has_restart(run) and not run.mixed:
        splitting = partial(store, context, partial(resumes.split, run), "Split at its restarts.")
        choices.append(Choice("Split at its restarts", "", splitting))
    if run.mixed:
        choices.append(joining("Take it as one training, and rank it", [run], "Taken as one training."))
    others = (other for other in run_list.runs if other.key != run.key)
    choices += [joining(f"Join with {other.name}", [run, other]) for other in others]
    if choices:
        context.ask(Picker(f"Join or split {printable(run_list.current_name(context.size[0] // 2))}", choices))
    else:
        context.say("There is no other run to join it with.")


def pool_seeds(context: Context) -> None:
    """The selected runs, or else those that look like repeats. Where there is a choice, it asks."""
    run_list = context.run_list
    runs = run_list.compared()
    offered, pooled = repeats(runs), split((run for run in runs if run.pool), lambda run: run.pool)
    if len(run_list.selected()) > 1:
        offered, pooled = ([], pooled) if pooled == [runs] else ([runs], [])
    choices = [_pooling(context, some, True) for some in offered] + [_pooling(context, some, False) for some in pooled]
    if not choices:
        context.say("No runs look like repeats. Select those to pool first.")
    elif len(choices) == 1:
        choices[0].take()
    else:
        context.ask(Picker("Seeds of one setting", choices))


def _pooling(context: Context, runs: Sequence[Run], pool: bool) -> Choice:
    scope, count = corrections.only(runs), plural(len(runs), "run")
    # An empty name also overrules a pool that was made of a whole folder.
    change = partial(corrections.correct, scope, {"seeds": corrections.pool_name(scope) if pool else ""})
    done = f"Pooled {count} as seeds." if pool else f"No longer pooling {count}."
    names = printable(", ".join(run.name for run in runs))
    return Choice(f"{'Pool' if pool else 'Stop pooling'} {count}: {names}", "", partial(store, context, change, done))


def _split(context: Context, run: Run) -> None:
    store(context, partial(resumes.split, run), f"Split into {len(run.pieces)} runs.")
