"""What the queries of all tables share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import orjson
from sqlalchemy.sql.dml import UpdateBase

from qbc_storage.link import Link, Query
from qbc_storage.records import Answer
from qbc_storage.schema import states

LABELLED = states.c.class_id.is_not(None) | states.c.tags.is_not(None)
CLOSED = LABELLED | states.c.skipped  # the item, and so its copies, will not be asked
_IDS_PER_QUERY = 5_000


class Queries:
    def __init__(self, link: Link) -> None:
        self._link, self._rows = link, link.rows

    def _value(self, query: Query, **values: Any) -> Any:
        """The first cell of the first row, or None."""
        return next((row[0] for row in self._rows(query, **values)), None)

    def _by_ids(self, query: Query, ids: Iterable[int]) -> Iterator[Sequence[Any]]:
        """Run a query that has the parameter ``IDS``. NumPy's integers would be bound as blobs."""
        rest = map(int, ids)
        while chunk := list(islice(rest, _IDS_PER_QUERY)):
            yield from self._rows(query, ids=chunk)

    def _change(self, statement: UpdateBase, /, **values: Any) -> None:
        self._link.change(statement, [values])


def to_json(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def answer_columns(answer: Answer | None) -> dict[str, Any]:
    """An answer of one class goes in ``class_id``, and any other in ``tags``."""
    if answer is not None and len(answer) != 1:
        return {"class_id": None, "tags": to_json(answer)}
    return {"class_id": answer and answer[0], "tags": None}


def answer_of(class_id: int | None, tags: str | None) -> Answer | None:
    if tags is not None:
        return tuple(orjson.loads(tags))
    return None if class_id is None else (class_id,)
