"""qbc topics"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qbc_labeling.display import visible
from qbc_labeling.intake.import_options import GOAL_OPTIONS, ImportOptions
from qbc_plugin.errors import QbcError
from qbc_tui.cli.arguments import AsJson
from qbc_tui.cli.import_options import import_options
from qbc_tui.cli.sessions import open_for_results
from qbc_tui.output import progress, say_notices, show, show_json

if TYPE_CHECKING:
    from qbc_labeling.browsing.topics import Topic
    from qbc_labeling.session import Session


@import_options(without=(*GOAL_OPTIONS, "highlight"))
def topics(
    source: Annotated[
        str, typer.Argument(metavar="FILE|SESSION", help="Rows to group. A file leaves no session.")
    ],
    options: ImportOptions,
    groups: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="How many groups. [default: up to 12, by the rows]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show groups of like rows, each with its size, its telling words or columns, and examples."""
    from qbc_storage.phrases import counted
    from qbc_tui.wording import example_line, row_name

    with _opened(source, options) as session, progress("Finding the topics") as advance:
        finder = session.browse.topic_finder()
        found = finder.find(groups, advance)
        labels = {
            topic: naming.label
            for topic, naming in session.browse.namings(found).items()
            if naming.share > 0.5
        }
    say_notices(finder.notices)
    if as_json:
        show_json([_as_json(topic, labels.get(topic)) for topic in found])
        return
    total = sum(topic.size for topic in found)
    for number, topic in enumerate(found, 1):
        named = f", named {labels[topic]}" if topic in labels else ""
        size = f"{counted(topic.size, 'row')} ({topic.size / total:.0%})"
        lines = [f"{number}. {size}{named}: {topic.summary}"]
        lines += [
            f"   {row_name(item.row)}: {example_line(item.values, topic.columns)}"
            for item in topic.examples
        ]
        show("\n" * (number > 1) + "\n".join(visible(line, one_line=True) for line in lines))


@contextmanager
def _opened(source: str, options: ImportOptions) -> Iterator[Session]:
    from qbc_labeling.intake.importing import create_session
    from qbc_labeling.intake.origins import names_a_session
    from qbc_labeling.intake.planning import plan_import
    from qbc_labeling.session import Session

    if names_a_session(source):
        if options != ImportOptions():
            raise QbcError(
                "Import options are for a file; leave them out, or change the session's columns "
                "with `qbc columns`."
            )
        with open_for_results(source) as session:
            yield session
        return
    plan = plan_import(Path(source), options)
    with TemporaryDirectory(prefix="qbc-") as folder:
        where = Path(folder, "topics.qbc")
        with progress(f"Importing {Path(source).name}") as advance:
            imported = create_session(where, plan, progress=lambda _, done: advance(done))
        say_notices(imported.notices, imported.warnings)
        with Session.open(where) as session:
            yield session


def _as_json(topic: Topic, label: str | None) -> dict[str, Any]:
    return {
        "size": topic.size,
        "class": label,
        "words": topic.words,
        "columns": topic.columns,
        "examples": [{"row": item.row, "values": item.values} for item in topic.examples],
        "rows": topic.rows,
    }
