"""A report on one or more saved sessions."""

import html
import io
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

from rich.console import Console, ConsoleOptions, RenderResult

from qbc_labeling import Session
from qbc_plugin.errors import QbcError
from qbc_reporting.analyse import analyse
from qbc_reporting.content.chapters import chapters
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.summary import summary, unknowns
from qbc_reporting.findings import Findings
from qbc_reporting.terminal import WIDEST, render_terminal
from qbc_storage.location import Location, Where

EXPERIMENTS = ("features", "members")
JSON_FORMAT = 1
_FRAME_STYLE = 'style="width: 100%; height: 40em; border: 0; resize: vertical"'


class Report:
    """What `build_report` found, in three forms. Printing it gives the text."""

    def __init__(self, sessions: Sequence[Findings]) -> None:
        self._sessions = sessions

    def to_dict(self) -> dict[str, Any]:
        """What ``qbc report --json`` prints."""
        return {"format": JSON_FORMAT, "sessions": [*map(_session_json, self._sessions)]}

    def to_html(self) -> str:
        """One page that needs no other file, and runs no script."""
        from qbc_reporting.webpage import render_page  # loads Jinja

        return render_page(chapters(self._sessions))

    def to_text(self, width: int = 80) -> str:
        text = io.StringIO()
        Console(file=text, width=width, color_system=None, force_jupyter=False).print(self)
        return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())

    def __str__(self) -> str:
        return self.to_text()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        """What a notebook shows. The frame keeps the page's styles out of the notebook's."""
        page = html.escape(self.to_html())
        frame = f'<iframe sandbox srcdoc="{page}" title="qbc report" {_FRAME_STYLE}></iframe>'
        return {"text/plain": self.to_text(), "text/html": frame}

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = min(options.max_width, WIDEST)
        shown = render_terminal(chapters(self._sessions), width)
        yield from console.render(shown, options.update_width(width))


def build_report(
    *sessions: Where | Session | Sequence[Where | Session] | Iterator[Where | Session],
    experiments: Collection[str] = (),
    progress: Callable[[float], None] = lambda _share: None,
) -> Report:
    """Analyse saved sessions, without changing them. Several are compared.

    Args:
        sessions: paths, PostgreSQL URLs or open sessions, one by one or in a list.
        experiments: "features" and "members" run Rozmus's experiments on each session's labels.
        progress: called with the share done.
    """
    wanted = [experiments] if isinstance(experiments, str) else list(experiments)
    if unknown := [name for name in wanted if name not in EXPERIMENTS]:
        raise QbcError(f"There is no experiment {unknown[0]!r}; use 'features' or 'members'.")
    if not (places := [*_locations(sessions)]):
        raise QbcError("A report needs a session; name at least one.")
    for place in places[1:]:  # a mistyped name should not wait for the others' analysis
        Session.open(place, read_only=True).close()
    found: list[Findings] = []
    for place in places:
        found.append(
            analyse(place, wanted, lambda done: progress((len(found) + done) / len(places)))
        )
    return Report(found)


def _locations(sessions: Iterable[object], nested: bool = False) -> Iterator[Where]:
    for each in sessions:
        if isinstance(each, Session):
            yield each.view.location
        elif isinstance(each, str | os.PathLike | Location):
            yield each
        elif isinstance(each, Sequence | Iterator) and not nested:
            yield from _locations(each, nested=True)
        else:
            kind = type(each).__name__
            raise QbcError(f"A report needs a path, a URL or a Session, not this {kind}.")


def _session_json(findings: Findings) -> Any:
    found = {"summary": summary(findings), "unknown": [*unknowns(findings)], **findings._asdict()}
    goal = GOALS[found.pop("status").goal.kind]
    return _plain(found | {"voters": [*findings.status.voters]} | goal.to_json(findings))


def _plain(value: Any) -> Any:
    """Dicts, lists and Python's own numbers."""
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return round(float(value), 10) + 0.0 if isinstance(value, float) else value
