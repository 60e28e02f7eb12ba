"""The one screen for comparing runs: its views, and what passes from one to the next."""

from __future__ import annotations

from rltui.ui.pages.diff import CodePage, DiffPage
from rltui.ui.pages.groups import GroupsPage, SeedGroups
from rltui.ui.pages.overlay import Overlaid, OverlayGridPage, OverlayPage
from rltui.ui.pages.study import ScoresPage, StudyPage, TaskPage
from rltui.ui.parts.context import Context
from rltui.ui.parts.page import Page
from rltui.ui.parts.studied import Studied
from rltui.ui.parts.subjects import ManyRuns

_OF_A_STUDY = ("study", "scores", "task")


class Comparison:
    """Each view is a page that lives as long as the screen does, and so keeps its place."""

    def __init__(self, context: Context, metric: str | None) -> None:
        self._context, self.current = context, "overlay"
        self._runs = runs = Overlaid(context, metric or self._headline())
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
        runs, study = self._runs, self._study
        old, new = (self._subjects.get(one, runs) for one in (self.current, name))
        if old is not study:
            found = old.search and old.chosen()  # a search shows its first match until another is chosen
            runs.metric, runs.search = found[1] if found else old.metric, old.search
        elif study.scored != self._scored():
            runs.metric, runs.search = study.scored or self._headline(), ""
        if new is study:
            study.scored = self._scored()
        else:
            new.metric, new.search = runs.metric, runs.search
        new.view, new.unit = old.view, old.unit
        self.current = name
        if name not in ("diff", "code"):  # which search among keys and lines
            self.page.search = new.search

    def _headline(self) -> str:
        """Its name as a panel has it, which is empty where the runs' headlines differ."""
        names = {run.primary for run in self._context.run_list.compared() if run.primary}
        return names.pop() if len(names) == 1 else ""

    def _scored(self) -> str | None:
        """What the study is of. As elsewhere None is the headline, so that its name makes no second study."""
        return None if self._runs.metric in ("", self._headline()) else self._runs.metric
