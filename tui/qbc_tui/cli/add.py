"""qbc add"""

from qbc_labeling.intake.import_options import ImportOptions
from qbc_tui.cli.arguments import SessionArgument
from qbc_tui.cli.import_options import MATCH_OPTIONS, FileArgument, import_options
from qbc_tui.output import progress, say_notices, show


@import_options(only=("label_column", "id_column", *MATCH_OPTIONS))
def add(session: SessionArgument, file: FileArgument, options: ImportOptions) -> None:
    """Add new rows, or labels made elsewhere. Known rows are matched by id or by content."""
    from qbc_labeling import Session

    with Session.open(session) as opened, progress(f"Adding {file.name}") as advance:
        added = opened.add(file, progress=lambda _, done: advance(done), **vars(options))
    show(added.describe())
    say_notices(added.notices, added.warnings)
