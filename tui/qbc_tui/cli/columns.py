"""qbc columns"""

from qbc_labeling.intake.import_options import CELL_OPTIONS, USE_OPTIONS, ImportOptions
from qbc_tui.cli.arguments import SessionArgument
from qbc_tui.cli.import_options import import_options
from qbc_tui.output import say_notices, show


@import_options(only=(*USE_OPTIONS, *CELL_OPTIONS, "image_folder"))
def columns(session: SessionArgument, options: ImportOptions) -> None:
    """Show what each column is for, or change that. The labels stay."""
    from qbc_labeling import Session
    from qbc_labeling.intake.descriptions import describe_columns

    changing = options != ImportOptions()
    with Session.open(session, read_only=not changing) as opened:
        notices = opened.change_columns(options) if changing else []
        if options.image_folder is not None:
            opened.configure(image_folder=options.image_folder)
            notices.append(f"The images are now read from {options.image_folder}.")
        show("\n".join(describe_columns(opened.settings.columns)))
    say_notices(notices)
