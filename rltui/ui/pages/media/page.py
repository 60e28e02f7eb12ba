"""What the agent does: the run's streams, one item at a time, following the newest."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial

from rltui.analysis.media import opening
from rltui.model import MediaStream, Run
from rltui.present.media import as_files, span_words, suffixes
from rltui.ui.pages.media.completions import CompletionsView
from rltui.ui.pages.media.histograms import HistogramView
from rltui.ui.pages.media.pictures import PictureView
from rltui.ui.pages.media.reader import TextView
from rltui.ui.pages.media.view import ItemView, Loader, Pane, StepSearch, pane_width, side_by_side, stream_tabs
from rltui.ui.parts.context import Context
from rltui.ui.parts.dialogs import Choice, Picker
from rltui.ui.parts.page import Page
from rltui.ui.parts.subjects import finds
from rltui.ui.rows import Row, paragraph, span, width_of

VIEWS: dict[str, type[ItemView]] = {
    "table": CompletionsView,
    "text": TextView,
    "histogram": HistogramView,
    "image": PictureView,
    "video": PictureView,
}
LEAP = 10  # steps for a page key, where the item has nothing to scroll
NOTHING = (
    "This run has no text, table, histogram, image or video. rltui finds them in event files and W&B runs, and below "
    "the run's folder: videos, verl's rollout_data_dir and TRL's completions."
)


def _passed_on(action: str, otherwise: Callable[[MediaPage], object] = lambda page: None) -> Callable[..., None]:
    """An action that goes to the item's view first."""

    def do(page: MediaPage) -> None:
        own = getattr(page.view, f"do_{action}", None)
        if own is None or own() is False:
            otherwise(page)

    return do


class MediaPage(Page):
    name = "media"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.background = context.picture_state.background()
        self.view: ItemView | None = None
        self._held: tuple[float, int] | None = None  # a step, and which of its items; None follows the newest
        self._other = ""  # the key of the run that stands beside this one
        self._panes: list[Pane] = []
        self._loaders = [Loader(self.background, context.clock) for _ in range(2)]
        self._search: StepSearch | None = None
        self._name, step, remark = opening(self.run, context.step_in_view())
        if step is not None:
            self._go_to(self.run.media[self._name].nearest(step), follow=False)
        if remark:
            context.say(remark)

    def _chosen(self) -> tuple[str, MediaStream] | None:
        """Another run may lack the stream. The choice then waits for the next that has it."""
        streams = self.run.media
        name = self._name if self._name in streams else next(iter(streams), None)
        return None if name is None else (name, streams[name])

    def _index(self, stream: MediaStream) -> int:
        if self._held is None or math.isnan(self._held[0]):
            return len(stream) - 1
        last = stream.nearest(self._held[0])
        return min(int(stream.steps.searchsorted(stream.steps[last])) + self._held[1], last)

    def _go_to(self, index: int, follow: bool = True) -> None:
        if chosen := self._chosen():
            stream, self._search = chosen[1], None
            index = max(0, min(index, len(stream) - 1))
            step = stream.steps[index]
            newest = follow and index == len(stream) - 1
            self._held = None if newest else (float(step), index - int(stream.steps.searchsorted(step)))

    def _step(self, by: int) -> None:
        if chosen := self._chosen():
            self._go_to(self._index(chosen[1]) + by)

    def hold(self) -> None:
        if self._held is None and self._panes:
            self._go_to(self._panes[0].index, follow=False)

    def _show_stream(self, name: str) -> None:
        before = self._chosen()
        if before and name in self.run.media and before[1].unit != self.run.media[name].unit:
            self._held = None
        self._name, self._search = name, None

    def do_next_view(self, by: int = 1) -> None:
        if chosen := self._chosen():
            names = list(self.run.media)
            self._show_stream(names[(names.index(chosen[0]) + by) % len(names)])

    def draw(self, width: int, height: int) -> list[Row]:
        title = f"Media of {self.run_list.current_name(width // 3)}"
        if (chosen := self._chosen()) is None:
            self.view, self._panes = None, []
            return [self.heading(width, title), [], *paragraph(NOTHING, width, "muted")]
        name, stream = chosen
        if self.view is None or type(self.view) is not VIEWS[stream.kind]:
            self.view = VIEWS[stream.kind](self)
            self.search = self.search if self.view.searches else ""
        self._follow_search(stream)
        panes = [Pane(self.run, name, stream, self._index(stream))]
        if self._other and self.view.pairs and (other := self._others(name, stream).get(self._other)):
            theirs = other.media[name]
            panes.append(Pane(other, name, theirs, theirs.nearest(panes[0].item.step)))
        self._panes = panes = [self._loaders[side].filled(pane, self.view.prepare) for side, pane in enumerate(panes)]
        rows = [self._tabs(name, width)] if height > 12 else []
        rows.append(self._steps(panes, 1 + len(rows), width))
        rows += self.view.draw(panes, self.top + 1 + len(rows), width, max(height - 1 - len(rows), 1))
        notes = self._search.progress if self._search else "", *self.view.notes(), stream.kind
        return [self.heading(width, title if height > 12 else name, *notes), *rows]

    def _tabs(self, name: str, width: int) -> Row:
        row: Row = [(" ", "")]
        for target, label in stream_tabs(self.run.media, name, width - 1):
            self.zone(width_of(row), 1, width_of([label]), 1, partial(self._show_stream, target))
            row.append(label)
        return row

    def _steps(self, panes: Sequence[Pane], y: int, width: int) -> Row:
        pane, inner = panes[0], pane_width(width, len(panes))
        place = f"  {pane.index + 1:,} of {len(pane.stream):,}"
        state = [("  following", "accent")] if self._held is None else []
        if len(panes) > 1:
            names = self.run_list.short_names(max(inner // 2, 4))
            labels = [[span(f" {names[one.run.name]}", "bold"), span(f" · {one.step}")] for one in panes]
            return side_by_side([[[*labels[0], (place, "muted"), *state]], [labels[1]]], width, 1)[0]
        row = [span(f" {pane.step}", "bold"), (place, "muted")]
        start = max(width_of(row) + 2, min(36, width // 2))
        room, count = width - start - 12, len(pane.stream)
        if room < 4 or count < 2:
            return [*row, *state]
        # A dot for each item, or a line where they are too many, and a mark on the one in view.
        cells, sign = min(room, count), "·" if count <= room else "─"
        for cell in range(cells):
            self.zone(start + cell, y, 1, 1, partial(self._go_to, round(cell * (count - 1) / (cells - 1))))
        here = round(pane.index * (cells - 1) / (count - 1))
        track = [(sign * here, "muted"), ("●", "accent"), (sign * (cells - here - 1), "muted")]
        return [*row, (" " * (start - width_of(row)), ""), *track, *state]

    def _others(self, name: str, stream: MediaStream) -> dict[str, Run]:
        """The runs that have a like stream."""
        return {
            run.key: run
            for run in self.run_list.runs
            if run.key != self.run.key
            and (theirs := run.media.get(name))
            and (theirs.kind, theirs.unit) == (stream.kind, stream.unit)
        }

    def _follow_search(self, stream: MediaStream) -> None:
        if self._search and self._search.stream[0] != stream[0]:
            self._search = None
        if (search := self._search) and (done := search.outcome(self.background)):
            self._search = None
            if done.value:
                self._go_to(done.value[0], follow=False)
            else:
                self.context.say(done.fault or f"No other step has {self.search}.{search.gaps}")

    def do_search_on(self, by: int = 1) -> None:
        """Through the later or the earlier steps, and then round from the other end."""
        if not self.search:
            self.do_filter()
        elif (view := self.view) and self._panes:
            stream, index, test = self._panes[0].stream, self._panes[0].index, partial(finds, self.search)
            onward = [(index + by * distance) % len(stream) for distance in range(1, len(stream))]
            self.hold()
            self._search = StepSearch(stream, onward, view.prepare, lambda prepared: view.holds(prepared, test))

    def hints(self) -> Sequence[str]:
        if self.view is None:
            return "back", "next_run"
        searching = "search_on/search_back other steps" if self.search else "filter search"
        return (
            "back",
            "left/right step",
            searching if self.search else "",
            *self.view.hints(),
            "previous_view/next_view stream" if len(self.run.media) > 1 else "",
            searching if self.view.searches and not self.search else "",
            "overlay two runs" if self.view.pairs and len(self.run_list.reports) > 1 else "",
            "last follow" if self._held else "",
            "metric streams" if len(self.run.media) > 1 else "",
            "next_run",
        )

    def move(self, by: int) -> None:
        if self.view and not self.view.move(by) and abs(by) > 1:
            self._step(LEAP if by > 0 else -LEAP)

    def copied(self) -> str | None:
        return self.view.copied() if self.view else None

    def _back(self) -> None:
        if self._search:
            self._search = None
        elif len(self._panes) > 1 and not self.search:
            self._other = ""
        else:
            super().do_back()

    do_back = _passed_on("back", _back)
    do_left = _passed_on("left", lambda page: page._step(-1))
    do_right = _passed_on("right", lambda page: page._step(1))
    do_first = _passed_on("first", lambda page: page._go_to(0))
    do_last = _passed_on("last", lambda page: page._go_to(sys.maxsize))
    do_open, do_sort, do_reverse, do_best, do_play = map(_passed_on, ("open", "sort", "reverse", "best", "play"))
    do_next_part, do_previous_part = map(_passed_on, ("next_part", "previous_part"))

    def do_previous_view(self) -> None:
        self.do_next_view(-1)

    def do_search_back(self) -> None:
        self.do_search_on(-1)

    def do_metric(self) -> None:
        if chosen := self._chosen():
            choices = [
                Choice(name, f"{len(one):,} × {one.kind}", partial(self._show_stream, name))
                for name, one in self.run.media.items()
            ]
            self.context.ask(Picker("Streams", choices, list(self.run.media).index(chosen[0])))

    def do_filter(self) -> None:
        if self.view and self.view.searches:
            self.hold()
            self.ask_search("search", lambda: f"then {self.key('search_on')} goes on through the other steps")
        else:
            self.do_metric()

    def _beside(self) -> None:
        def take(key: str) -> None:
            self._other = key

        chosen = self._chosen()
        others = self._others(*chosen) if chosen and self.view and self.view.pairs else {}
        if len(self._panes) > 1 or len(others) == 1:
            take("" if len(self._panes) > 1 else next(iter(others)))
        elif chosen and others:
            runs = sorted(others.values(), key=lambda run: run.key not in self.state.selection)
            choices = [Choice(run.name, span_words(run.media[chosen[0]]), partial(take, run.key)) for run in runs]
            self.context.ask(Picker("The run to stand beside this one", choices))
        elif self.view:
            self.context.say("No other run has this stream.")

    do_overlay = _passed_on("overlay", _beside)

    def item_in_view(self) -> tuple[str, str, Callable[[], bytes]] | None:
        if not self._panes or (content := self._panes[0].logged) is None:
            return None
        index = min(self.view.picked if self.view else 0, len(suffixes(content)) - 1)
        return suffixes(content)[index], f"the {self._panes[0].stream.kind}", lambda: as_files(content)[index][1]
