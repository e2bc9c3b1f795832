"""qbc export"""

from pathlib import Path
from typing import Annotated

from qbc_plugin.errors import QbcError
from qbc_tui.cli.arguments import OUTPUT, Bom, Force, Raw, SessionArgument, TagColumns, option
from qbc_tui.cli.sessions import open_for_results
from qbc_tui.output import progress, say, say_notices


def export(
    session: SessionArgument,
    output: Annotated[Path | None, OUTPUT] = None,
    predictions: Annotated[bool, option("--predictions", "Classify the unlabelled rows.")] = False,
    min_confidence: Annotated[
        float | None, option("--min-confidence", "Only predictions this sure, from 0 to 1.", "P")
    ] = None,
    labelled: Annotated[bool, option("--labelled", "Only the rows that get a class.")] = False,
    flagged: Annotated[bool, option("--flagged", "Only flagged rows, with their notes.")] = False,
    notes: Annotated[bool, option("--notes", "Add each row's flag and note.")] = False,
    ranked: Annotated[bool, option("--ranked", "With --find: order the unread rows.")] = False,
    votes: Annotated[bool, option("--votes", "Add the votes, the opinion and the doubt.")] = False,
    tag_columns: TagColumns = False,
    explain: Annotated[
        bool, option("--explain", "Predict, and say why each row gets its class.")
    ] = False,
    history: Annotated[bool, option("--history", "Every answer, note and undo instead.")] = False,
    model: Annotated[
        Path | None, option("--model", "Write a scikit-learn pipeline, as skops.", "OUT")
    ] = None,
    raw: Raw = False,
    bom: Bom = False,
    force: Force = False,
) -> None:
    """Write a session's rows with their labels and predictions, its history, or its model."""
    from qbc_labeling.results.exporting import (
        ExportOptions,
        export_history,
        export_model,
        export_rows,
    )
    from qbc_storage.files.atomic import check_target
    from qbc_storage.phrases import counted

    selection = ExportOptions(
        predictions=predictions,
        min_confidence=min_confidence,
        labelled=labelled,
        flagged=flagged,
        notes=notes,
        ranked=ranked,
        votes=votes,
        tag_columns=tag_columns,
        explain=explain,
    )
    if output is None and (model is None or history or selection != ExportOptions()):
        raise QbcError("Say where to write: -o FILE.csv for the rows, or --model FILE.skops.")
    if history and selection not in (ExportOptions(), ExportOptions(notes=True)):
        raise QbcError("--history writes every event, so it selects no rows; pass it alone.")
    if model is not None:
        if output is not None and model.resolve() == output.resolve():
            raise QbcError(f"The rows and the model cannot both go to {model}; use two names.")
        check_target(model, force)
    with open_for_results(session) as opened:
        if output is not None:
            with progress(f"Writing {output.name}") as advance:
                written = (
                    export_history(opened.view, output, force=force, raw=raw, bom=bom)
                    if history
                    else export_rows(
                        opened.view,
                        output,
                        selection,
                        force=force,
                        raw=raw,
                        bom=bom,
                        progress=advance,
                    )
                )
            say(f"Wrote {counted(written.rows, 'event' if history else 'row')} to {output}.")
            say_notices(written.notices)
        if model is not None:
            with progress(f"Writing {model.name}"):
                export_model(opened.view, model, force=force)
            say(f"Wrote the model to {model}; qbc_labeling.load_model reads it.")
