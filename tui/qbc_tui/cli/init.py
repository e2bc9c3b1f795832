"""qbc init"""

from collections.abc import Iterable

from qbc_labeling.import_options import ImportOptions
from qbc_tui.cli.arguments import Force
from qbc_tui.cli.import_options import FileArgument, SessionOption, import_options
from qbc_tui.cli.output import progress, quoted, say, show


@import_options()
def init(
    file: FileArgument, options: ImportOptions, session: SessionOption = None, force: Force = False
) -> None:
    """Import a file into a new session without opening the screen, and say what was understood."""
    from qbc_labeling.class_names import some
    from qbc_labeling.importing import create_session
    from qbc_labeling.origins import session_beside
    from qbc_labeling.planning import plan_import
    from qbc_storage.location import locate

    plan = plan_import(file, options)
    where = locate(session or session_beside(file))
    with progress(f"Importing {file.name}") as advance:
        imported = create_session(where, plan, force=force, progress=lambda _, done: advance(done))
    show("\n".join(plan.describe()))
    if imported.classes:
        show(f"Classes: {some(imported.classes, 12)}")
    show(imported.describe())
    tell(imported.notices, imported.warnings)
    say(f"Next: qbc label {quoted(where)}")


def tell(notices: Iterable[str], warnings: Iterable[str] = ()) -> None:
    for notice in notices:
        say(f"Note: {notice}")
    for warning in warnings:
        say(f"Warning: {warning}")
