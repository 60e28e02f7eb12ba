"""The one screen for comparing runs: its views, and what passes from one to the next."""

from __future__ import annotations

from rltui.ui.pages.diff import CodePage, DiffPage
from rltui.ui.pages.groups import GroupsPage, SeedGroups
from rltui.ui.pages.overlay import Overlaid, OverlayGridPage, OverlayPage
from rltui.ui.pages.study import ScoresPage, StudyPage, TaskPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.page import Page
from rltui.ui.parts.studied import Studied
from rltui.ui.parts.subjects import ManyRuns, scored_by, shared_headline

_OF_A_STUDY = ("study", "scores", "task")


class Comparison:
    """Each view is a page that lives as long as the screen does, and so keeps its place."""

    def __init__(self, context: Context, metric: str | None) -> None:
        self._context, self.current = context, "overlay"
        self._runs = runs = Overlaid(context, metric or shared_headline(context.run_list.compared()))
        self._study = Studied(context)
        groups, diff = SeedGroups(context, self._study), DiffPage(context)
        self._subjects: dict[str, ManyRuns] = {"groups": groups} | dict.fromkeys(_OF_A_STUDY, self._study)
        self.views: dict[str, Page] = {
            "overlay": OverlayPage(context, runs),
            "grid": OverlayGridPage(context, runs),
            "groups": GroupsPage(context, groups),
            "study": StudyPage(context, self._study),
            "scores": ScoresPage(context, self._study),
            "task": TaskPage(context, self._study),
            "diff": diff,
            "code": CodePage(context, diff),
        }

    @property
    def page(self) -> Page:
        return self.views[self.current]

    def offered(self) -> list[str]:
        """The views that have something to show: a study needs several tasks, and code needs two runs that kept it."""
        lacking = [] if self._study.spans_tasks() else [*_OF_A_STUDY]
        if sum(run.code is not None for run in self._study.runs()) < 2:
            lacking.append("code")
        return [name for name in self.views if name == self.current or name not in lacking]

    def beside(self, by: int) -> str:
        offered = self.offered()
        return offered[(offered.index(self.current) + by) % len(offered)]

    def ranking(self) -> str:
        """Where tasks differ the study comes first, and the same key then leads to the groups' raw scores."""
        return "study" if "study" in self.offered() and self.current not in _OF_A_STUDY else "groups"

    def turn_to(self, name: str) -> None:
        """The metric, the x axis, the cursor and the zoom go along. Runs and grouping are in the saved view."""
        runs, study, compared = self._runs, self._study, self._context.run_list.compared()
        old, new = (self._subjects.get(one, runs) for one in (self.current, name))
        if old is not study:
            found = old.search and old.chosen()  # a search shows its first match until another is chosen
            runs.metric, runs.search = found[1] if found else old.metric, old.search
        elif study.scored != scored_by(runs.metric, compared):
            runs.metric, runs.search = study.scored or shared_headline(compared), ""
        if new is study:
            study.scored = scored_by(runs.metric, compared)
        else:
            new.metric, new.search = runs.metric, runs.search
        new.view, new.unit = old.view, old.unit
        self.current = name
        if name not in ("diff", "code"):  # which search among keys and lines
            self.page.search = new.search
