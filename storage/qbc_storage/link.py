"""How a transaction's statements reach the database."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from sqlalchemy import BindParameter, Connection, Select, bindparam
from sqlalchemy.sql.dml import UpdateBase

Query: TypeAlias = "Select[*tuple[Any, ...]]"
Rows = Sequence[Sequence[Any]]

# The parameters that a usual query may have. The link supplies the time.
IDS: BindParameter[Any] = bindparam("ids", expanding=True)
NOW: BindParameter[Any] = bindparam("now")
USUAL: dict[Query, set[str]] = {}  # each with the names of its parameters


def usual(query: Query, *parameters: BindParameter[Any]) -> Query:
    """Mark a query that most key presses make, and whose cost does not grow with the session.

    A link to a server fetches all of them at once.
    """
    USUAL[query] = {parameter.key for parameter in parameters}
    return query


class Link:
    """Runs each statement as it comes, which is best for a database in this process."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def rows(self, query: Query, **values: Any) -> Rows:
        return self._connection.execute(query, {"now": self.now(), **values}).all()

    def change(self, statement: UpdateBase, rows: Sequence[Mapping[str, Any]] = ({},)) -> None:
        """Run a statement once for each of ``rows``."""
        if rows:
            self._connection.execute(statement, rows)

    def now(self) -> float:
        """Unix time by the database's clock, on which a team's machines agree."""
        return time.time()

    def direct(self) -> Connection:
        """The connection itself, for work in bulk."""
        return self._connection

    def commit(self) -> None:
        self._connection.commit()
