"""How the learning has gone, round by round."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Grid
from textual.content import Content
from textual.worker import Worker, WorkerState

from qbc_reporting.text_chart import Series, line_chart
from qbc_storage.phrases import counted
from qbc_tui.goals.base import figure_by_labels
from qbc_tui.lines import QUIET, clickable, clip, plain, wrapped
from qbc_tui.screens.page import Page, back
from qbc_tui.state import ScreenState
from qbc_tui.widgets.panel import Panel
from qbc_tui.wording import describe_error

Drawing = Callable[[int, int], Sequence[Content]]
Member = dict[str, Any]


class Chart(Panel):
    def __init__(self, place: int, title: str, if_empty: str) -> None:
        super().__init__()
        self.border_title = f" {place + 1} {title} "
        self._place, self._if_empty = place, if_empty
        self._drawing: Drawing | None = None

    def show(self, drawing: Drawing) -> None:
        self._drawing = drawing
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Content]:
        if self._drawing is None:
            return [plain("Reading the rounds…", QUIET)]
        lines = self._drawing(width, height) or wrapped(self._if_empty, width, QUIET)
        return [clickable(clip(line, width, pad=True), "zoom", self._place) for line in lines]


class Dashboard(Page):
    BINDINGS: ClassVar = [
        Binding("1", "zoom(0)", "enlarge a chart", key_display="1…4"),
        *(Binding(str(place + 1), f"zoom({place})", show=False) for place in (1, 2, 3)),
        back("d"),
    ]

    def __init__(self, state: ScreenState) -> None:
        status = state.status
        facts = [counted(status.labelled, "label")]
        facts += [counted(status.audited, "audit item")] * bool(status.audited)
        super().__init__(" · ".join(["Dashboard", *facts, counted(status.rounds, "round")]))
        self.message.say(" ".join(state.session.view.sentences(status)))
        self._view, self._goal = state.session.view, state.goal
        soon = "Shown once a round has had two classes to learn, and items to classify."
        self.charts = [
            Chart(0, state.goal.chart_title, state.goal.chart_if_empty),
            Chart(1, "disagreement on the pool", soon),
            Chart(2, "members before and after pruning", soon),
            Chart(3, "bias and variance", soon),
        ][: None if self._goal.about_the_committee else 1]
        self._grid = Grid(*self.charts, id="charts", classes="" if self.charts[1:] else "-alone")

    def parts(self) -> ComposeResult:
        yield self._grid

    def on_mount(self) -> None:
        self.run_worker(partial(self._read, self.call_later), thread=True, exit_on_error=False)

    def on_worker_state_changed(self, event: Worker.StateChanged) -> None:
        if event.state is WorkerState.ERROR and event.worker.error:
            self.message.say(f"✗ {describe_error(event.worker.error)}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "zoom" or len(self.charts) > 1

    def action_zoom(self, place: int) -> None:
        alone = not (self._grid.has_class("-alone") and self.charts[place].display)
        self._grid.set_class(alone, "-alone")
        for chart in self.charts:
            chart.display = chart is self.charts[place] or not alone

    def _read(self, later: Callable[..., object]) -> None:
        rounds = self._view.rounds()
        later(self.charts[0].show, _plot(self._goal.chart(rounds)))
        if not self.charts[1:]:
            return
        _, disagreement, committee, terms = self.charts
        known = figure_by_labels(rounds, "disagreement")
        later(disagreement.show, _plot([Series("disagreement", [*known], [*known.values()])]))
        members = rounds[-1].committee.get("members", []) if rounds else []
        later(committee.show, partial(_committee, members))
        later(terms.show, _plot(self._terms()))

    def _terms(self) -> list[Series]:
        from qbc_reporting.by_round import bias_variance_by_round

        rounds = bias_variance_by_round(self._view)
        labels, terms = [r.labels for r in rounds], [r.definitions["general"] for r in rounds]
        return [
            Series(name, labels, [getattr(each, name).estimate for each in terms])
            for name in ("bias", "variance")
        ]


def _plot(series: Sequence[Series]) -> Drawing:
    def drawing(width: int, height: int) -> list[Content]:
        chart = line_chart(series, width, height, x_label="labels")
        return [_coloured(line) for line in chart.splitlines()]

    return drawing


def _coloured(line: str) -> Content:
    first = plain(line, QUIET).highlight_regex("[\u2800-\u28ff●]+", style="bold $accent")
    return first.highlight_regex("x+", style="$warning")


def _committee(members: Sequence[Member], width: int, height: int) -> list[Content]:
    """A bar of held-out error for each kind of member, those that pruning kept first."""
    if not members:
        return []
    kinds: dict[str, list[Member]] = {}
    for member in sorted(members, key=lambda member: -member["weight"]):
        kinds.setdefault(member["name"].rstrip("0123456789 #_-") or "member", []).append(member)
    names = [_kind_name(kind, group) for kind, group in kinds.items()]
    left = min(max(map(len, names)), 2 * width // 3)
    errors = [_mean_error(group) for group in kinds.values()]
    scale = (width - left - 7) / (max(error or 0 for error in errors) or 1)
    stages = ("grown", members), ("kept (●)", _kept(members))
    lines = [
        plain(f"{len(group)} {stage}, mean error {_percent(_mean_error(group))}", "$foreground")
        for stage, group in stages
    ]
    lines.append(plain("on labelled rows, mostly hard ones", QUIET))
    for name, group, error in zip(names, kinds.values(), errors, strict=True):
        bar = f" {_percent(error):>4} {'━' * round((error or 0) * scale)}"
        line = clip(plain(name), left, pad=True) + bar
        lines.append(line if _kept(group) else line.stylize(QUIET))
    if len(lines) > height:
        lines[height - 1 :] = [plain(f"  and {len(lines) - height + 1} more", QUIET)]
    return lines


def _kind_name(kind: str, group: Sequence[Member]) -> str:
    kept = len(_kept(group))
    return f"{'●' if kept else ' '} {kind}" + f" {kept}/{len(group)}" * (len(group) > 1)


def _kept(members: Sequence[Member]) -> list[Member]:
    return [member for member in members if member["weight"] > 0]


def _mean_error(members: Sequence[Member]) -> float | None:
    errors = [member["error"] for member in members if member["error"] is not None]
    return fmean(errors) if errors else None


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"
