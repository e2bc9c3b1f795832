"""Writing a further file's numbers, dates and categories as the session's own are written."""

from collections.abc import Callable, Mapping, Sequence

from qbc_labeling.columns import Column
from qbc_labeling.intake.import_options import ImportOptions, as_list
from qbc_labeling.kinds import KINDS
from qbc_labeling.kinds.base import Hints, Sample
from qbc_labeling.kinds.number import usual_decimal
from qbc_labeling.view import SessionView
from qbc_storage.files import Row, Source

_WATCHED_ROWS = 500
_MOST_SENTENCES = 20


class Respeller:
    """It also watches the rows that pass, for values that the model can make nothing of."""

    def __init__(
        self,
        view: SessionView,
        source: Source,
        sample: list[Row],
        places: Mapping[Column, int],
        options: ImportOptions,
    ) -> None:
        self._places, self._gaps = places, set(as_list(options.gaps or ()))
        self._watched: list[Row] = []
        self._seen, self._stride = 0, 1
        self._stored: dict[Column, Sample] = {}
        self._rewriters: dict[int, Callable[[str], str]] = {}
        self.notices: list[str] = []
        stored, usual = view.spread_rows(), _usual_decimal(view, source, sample)
        for own_place, column in enumerate(view.settings.columns):
            if (place := places.get(column)) is None:
                continue
            hints = Hints(
                column.kind,
                decimal=options.decimal,
                usual_decimal=usual or column.decimal,
                date_format=options.date_format,
                folder=options.folder_or(source.folder),
            )
            self._stored[column] = _sample(column, stored, own_place)
            rewrite, notices = KINDS[column.kind].respelling(
                column, self._stored[column], _sample(column, sample, place), hints
            )
            if rewrite or self._gaps:
                self._rewriters[place] = self._blanking(rewrite or str)
            self.notices = [*self.notices, *notices][:_MOST_SENTENCES]

    def respelled(self, batch: Sequence[Row]) -> Sequence[Row]:
        rows = [list(row) for row in batch] if self._rewriters else batch
        for place, rewrite in self._rewriters.items():
            for row in rows:
                if type(cell := row[place]) is str:
                    row[place] = rewrite(cell)
        return rows

    def rewrite(self, batch: Sequence[Row]) -> Sequence[Row]:
        rows = self.respelled(batch)
        self._watched += rows[-self._seen % self._stride :: self._stride]
        self._seen += len(rows)
        while len(self._watched) > 2 * _WATCHED_ROWS:
            self._watched, self._stride = self._watched[::2], self._stride * 2
        return rows

    def warnings(self) -> list[str]:
        """On the rows that have been rewritten so far."""
        found = []
        for column, place in self._places.items():
            stored, new = self._stored[column], _sample(column, self._watched, place)
            if bad := KINDS[column.kind].unusable(column, stored, new):
                found.append(
                    f"In {column.name!r}, {new.share(bad):.0%} of the values, such as "
                    f"{bad[0][:30]!r}, are unknown to the session or unreadable, so the model sees "
                    "gaps; write them as the session does."
                )
            elif len(new.cells) >= 10 and _filled(new) < _filled(stored) - 0.5:
                found.append(
                    f"In {column.name!r}, {1 - _filled(new):.0%} of the cells are blank, far more "
                    "than in the session, so predictions may be poor; fill them in, or ignore the "
                    "column."
                )
        if len(found) > _MOST_SENTENCES:
            found[_MOST_SENTENCES:] = [f"So it is in {len(found) - _MOST_SENTENCES} more columns."]
        return found

    def _blanking(self, rewrite: Callable[[str], str]) -> Callable[[str], str]:
        return (lambda text: "" if text in self._gaps else rewrite(text)) if self._gaps else rewrite


def _sample(column: Column, rows: Sequence[Row], place: int) -> Sample:
    return Sample(column.name, [row[place] for row in rows], Hints())


def _filled(sample: Sample) -> float:
    return sum(sample.counts[value] for value in sample.values) / len(sample.cells)


def _usual_decimal(view: SessionView, source: Source, sample: list[Row]) -> str:
    """The file's mark, by its cells or by semicolons that the session's source lacked. Else ""."""
    delimiters = [origin["understood"].get("delimiter") for origin in view.origins()[:1]]
    foreign = source.understood.get("delimiter") == ";" and ";" not in delimiters
    return usual_decimal(sample, "," if foreign else "")
