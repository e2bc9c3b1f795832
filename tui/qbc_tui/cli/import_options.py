"""The options for reading and importing a file, declared once for every command that takes one."""

import functools
import inspect
from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from qbc_labeling.intake.import_options import CELL_OPTIONS, ImportOptions
from qbc_plugin.errors import QbcError
from qbc_storage.files.source import ReadOptions

FILE_HELP = "CSV, JSON, Parquet, Excel, ARFF, RIS, lines of text, or a folder of texts or images."
FileArgument = Annotated[Path, typer.Argument(metavar="FILE", help=FILE_HELP, readable=False)]
SessionOption = Annotated[
    str | None,
    typer.Option(
        "--session",
        metavar="SESSION",
        help="Where the session is kept: a file or a PostgreSQL URL. [default: beside FILE]",
    ),
]

# Field: its type on the command line, its flag and placeholder, and its help.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "classes": (str, "--classes A,B,C", "The classes, in the order of their keys."),
    "classes_file": (Path, "--classes-file FILE", "One class a line, as 'name: description'."),
    "multi_label": (bool, "--multi-label", "An item has any number of tags, not one class."),
    "label_column": (str, "--label-column NAME", "Labels already there; blanks are unlabelled."),
    "blank_is_no_tags": (bool, "--blank-is-no-tags", "A blank label is the answer 'no tags'."),
    "id_column": (str, "--id-column NAME", "Names each row, so that `qbc add` can match it."),
    "text_column": (list[str], "--text-column NAME", "Learn from it as text. Repeatable."),
    "show_column": (list[str], "--show-column NAME", "Show it, but never learn it. Repeatable."),
    "ignore": (list[str], "--ignore NAME", "Hidden and unused, but exported. Repeatable."),
    "kinds": (
        list[str],
        "--kind NAME=KIND",
        "Learn from it as number, category, date, text or image.",
    ),
    "rename": (list[str], "--rename OLD=NEW", "Read column OLD as the session's NEW. Repeatable."),
    "seed": (int, "--seed N", "Seeds every random choice. [default: 0]"),
    "embed": (bool, "--embed", "Add sentence embeddings of the text."),
    "embed_model": (list[str], "--embed-model NAME", "Embed with this model. Repeatable."),
    "image_model": (list[str], "--image-model NAME", "Encode images with this model. Repeatable."),
    "image_folder": (Path, "--image-folder FOLDER", "Where the images are, if they have moved."),
    "target": (str, "--target SHARE", "Go on until so much is guaranteed right: 0.97 or 97%."),
    "target_predicted": (bool, "--target-predicted", "Put the target on the predicted rows alone."),
    "find": (str, "--find CLASS", "Find all of this class: ask the likeliest items first."),
    "recall": (str, "--recall SHARE", "How much of that class must be found. [default: 0.95]"),
    "highlight": (list[str], "--highlight WORD", "Mark it wherever it is shown. Repeatable."),
    "vote_column": (list[str], "--vote-column NAME", "Fallible answers to check. Repeatable."),
    "vote_confidence": (list[str], "--vote-confidence NAME=COLUMN", "That voter's own confidence."),
    "rules_file": (Path, "--rules-file FILE", "Rules that vote, one a line, as 'class: words'."),
    "decimal": (str, "--decimal MARK", "The decimal mark: . or ,"),
    "gaps": (list[str], "--gap TEXT", "A cell that means unknown. Repeatable; '' for none."),
    "date_format": (str, "--date-format FORMAT", "As for strptime, such as %m/%d/%Y."),
    "format": (
        str,
        "--format NAME",
        "csv, lines, json, jsonl, parquet, excel, arff or ris; images or texts.",
    ),
    "encoding": (str, "--encoding NAME", "Such as utf-8, cp1251 or shift_jis."),
    "delimiter": (str, "--delimiter TEXT", "Such as ';', tab, space or none."),
    "header": (bool, "--header/--no-header", "Whether the first row names the columns."),
    "header_rows": (int, "--header-rows N", "The rows of the header; the first gives the names."),
    "skip_rows": (int, "--skip-rows N", "The number of title rows above the table."),
    "quoting": (bool, "--quoting/--no-quoting", "Whether quotation marks enclose cells."),
    "line_end": (str, "--line-end END", "lf, crlf or cr."),
    "sheet": (str, "--sheet NAME", "A sheet's name or number, or the key of a JSON list."),
    "unguard": (bool, "--unguard/--no-unguard", "Whether to take an export's apostrophes off."),
}
_PAIRS = {
    "kinds": "--kind takes a column and its kind; write it as --kind {}=category.",
    "rename": "--rename takes the file's name and the session's; write it as --rename {}=NEW.",
    "vote_confidence": "--vote-confidence takes two columns; write it as VOTES={}.",
}
READ_OPTIONS = tuple(field.name for field in fields(ReadOptions))
MATCH_OPTIONS = ("rename", "image_folder", *CELL_OPTIONS, *READ_OPTIONS)

Command = Callable[..., None]


def import_options(
    *, only: Collection[str] = _OPTIONS.keys() - {"rename"}, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Give a command these options, gathered into its parameter ``options: ImportOptions``."""
    names = [name for name in _OPTIONS if name in only and name not in without]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**values: Any) -> None:
            given = {name: value for name in names if (value := values.pop(name)) is not None}
            for name in given.keys() & _PAIRS.keys():
                given[name] = dict(_pair(text, _PAIRS[name]) for text in given[name])
            command(options=ImportOptions(**given), **values)

        own = inspect.signature(command, eval_str=True).parameters.values()
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.name != "options"]
        parameters += map(_parameter, names)
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
        return wrapper

    return decorate


def _parameter(name: str) -> inspect.Parameter:
    kind, usage, text = _OPTIONS[name]
    flag, _, metavar = usage.partition(" ")
    option = typer.Option(flag, metavar=metavar or None, help=text, show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, option],
    )


def _pair(text: str, complaint: str) -> tuple[str, str]:
    left, found, right = text.rpartition("=")
    if not found:
        raise QbcError(complaint.format(text))
    return left, right
