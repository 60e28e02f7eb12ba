"""The files that were not read, each with the reason. From here one can be made a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from rltui.ui.looks import plural
from rltui.ui.pages.reading import ReadingPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.list_page import Field, ListPage
from rltui.ui.rows import Row, paragraph, shorten, span
from rltui.userdata import corrections


class UnreadPage(ListPage[str]):
    name = "unread"
    of_a_run = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._tops = {top: path.rstrip("/") for path in context.paths for top in corrections.under([path]).places}

    def _reasons(self) -> dict[str, str]:
        """By path. What looks like results comes first, and then the rarest reasons, as source files are many."""
        snapshot = self.run_list.update.snapshot

        def make() -> dict[str, str]:
            results = {self._as_typed(one.path): one.reason for one in snapshot.unread}
            reasons = results | {one.path: one.reason for one in snapshot.verdicts if one.format is None}
            frequency = Counter(reasons.values())
            found = (item for item in reasons.items() if self.finds(" ".join(item)))
            return dict(sorted(found, key=lambda item: (item[0] not in results, frequency[item[1]])))

        return self.context.frame_cache.get("unread", (snapshot, self.search), make)

    def _as_typed(self, key: str) -> str:
        """From the path that the user gave, as the other files are named."""
        for top, typed in self._tops.items():
            if key == top or key.startswith(f"{top}/"):
                return (typed + key.removeprefix(top)).removeprefix("./" if typed == "." else "")
        return key

    def items(self) -> list[str]:
        return list(self._reasons())

    def draw(self, width: int, height: int) -> list[Row]:
        reasons = self._reasons()
        if not reasons:
            nothing = "Nothing matches." if self.search else "No file was passed over."
            return [self.heading(width, "Not read"), [], *paragraph(nothing, width, "muted")]
        room = max(min(max(map(len, reasons)), width // 2), 4)
        fields = [
            Field[str]("file", room, lambda path: [(shorten(path, room), "")]),
            Field[str]("why", max(width - room - 4, 4), lambda path: [span(reasons[path], "muted")]),
        ]
        rows = self.table(fields, 1, width, height - 1, gap=2)
        return [self.heading(width, "Not read", self.position or plural(len(reasons), "file")), *rows]

    def hints(self) -> Sequence[str]:
        return "back", "open name its numbers", "filter", "copy"

    def copied(self) -> str | None:
        return self.chosen

    def do_open(self) -> None:
        if path := self.chosen:
            self.context.show(ReadingPage(self.context, path, self._reasons()[path]))

    def do_filter(self) -> None:
        self.ask_search("files with", lambda: f"{len(self.items())} found")
