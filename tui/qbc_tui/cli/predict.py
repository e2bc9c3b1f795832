"""qbc predict"""

from functools import partial
from pathlib import Path
from typing import Annotated

from qbc_labeling.intake.import_options import ImportOptions
from qbc_tui.cli.arguments import (
    OUTPUT,
    Bom,
    Force,
    Jobs,
    Raw,
    Scheduler,
    SessionArgument,
    TagColumns,
    option,
)
from qbc_tui.cli.import_options import MATCH_OPTIONS, FileArgument, import_options
from qbc_tui.cli.sessions import open_for_results
from qbc_tui.output import progress, say, say_notices


@import_options(only=MATCH_OPTIONS)
def predict(
    session: SessionArgument,
    file: FileArgument,
    output: Annotated[Path, OUTPUT],
    options: ImportOptions,
    min_confidence: Annotated[
        float | None, option("--min-confidence", "Only predictions this sure, from 0 to 1.", "P")
    ] = None,
    tag_columns: TagColumns = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    raw: Raw = False,
    bom: Bom = False,
    force: Force = False,
) -> None:
    """Classify the rows of another file, which may be larger than memory."""
    from qbc_labeling.parallel import check_parallel, parallel_map, start_workers

    check_parallel(jobs, scheduler)
    start_workers(jobs, "qbc_labeling.results.new_rows", "qbc_labeling.learners.committee")

    from qbc_labeling.results.new_rows import predict_file
    from qbc_storage.phrases import counted

    mapper = partial(parallel_map, jobs=jobs, scheduler=scheduler)
    with (
        open_for_results(session) as opened,
        progress(f"Classifying {file.name}") as advance,
    ):
        written, warnings = predict_file(
            opened.view,
            file,
            output,
            options,
            min_confidence=min_confidence,
            tag_columns=tag_columns,
            force=force,
            raw=raw,
            bom=bom,
            mapper=mapper,
            progress=advance,
        )
    say(f"Wrote {counted(written.rows, 'row')} to {output}.")
    say_notices(written.notices, warnings)
