"""qbc init"""

from contextlib import suppress
from typing import TYPE_CHECKING

from qbc_labeling.intake.import_options import ImportOptions
from qbc_plugin.errors import QbcError
from qbc_tui.cli.arguments import Force
from qbc_tui.cli.import_options import FileArgument, SessionOption, import_options
from qbc_tui.output import progress, quoted, say, say_notices, show

if TYPE_CHECKING:
    from qbc_storage.location import Location


@import_options()
def init(
    file: FileArgument, options: ImportOptions, session: SessionOption = None, force: Force = False
) -> None:
    """Import a file into a new session without opening the screen, and say what was understood."""
    from qbc_labeling.intake.importing import create_session
    from qbc_labeling.intake.origins import session_beside
    from qbc_labeling.intake.planning import plan_import
    from qbc_storage.location import locate
    from qbc_storage.phrases import counted, short_list

    plan = plan_import(file, options)
    where = locate(session or session_beside(file))
    held = _labels_in(where)
    if held is not None and not force:
        raise QbcError(
            f"{where} already exists and holds {counted(held, 'label')}; resume it with "
            f"`qbc label {quoted(where)}`, or pass --force to replace it."
        )
    with progress(f"Importing {file.name}") as advance:
        imported = create_session(where, plan, force=force, progress=lambda _, done: advance(done))
    show("\n".join(plan.describe()))
    if imported.classes:
        show(f"Classes: {short_list(imported.classes, 12)}")
    show(imported.describe())
    say_notices(imported.notices, imported.warnings)
    if held:
        say_notices([f"This replaced a session with {counted(held, 'label')}."])
    say(f"Next: qbc label {quoted(where)}")


def _labels_in(where: "Location") -> int | None:
    """None unless there is a session that can be read."""
    from qbc_labeling import Session

    with suppress(QbcError), Session.open(where, read_only=True) as opened:
        return opened.status().labelled
    return None
