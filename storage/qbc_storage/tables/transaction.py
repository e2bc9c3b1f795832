"""All tables at once."""

from sqlalchemy import select

from qbc_storage import schema
from qbc_storage.link import Link
from qbc_storage.tables.asking import Draws, Leases, Queue
from qbc_storage.tables.counts import Counts
from qbc_storage.tables.history import Classes, Events, States
from qbc_storage.tables.pool import GivenVotes, Items, SettingsTable, Vectors
from qbc_storage.tables.rounds import Freezes, Locks, RoundsTable


class Transaction:
    """A session's tables within one transaction."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.counts = counts = Counts(link)
        self.settings = SettingsTable(link)
        self.items = Items(link, counts)
        self.vectors = Vectors(link)
        self.given_votes = GivenVotes(link)
        self.classes = Classes(link)
        self.events = Events(link, counts)
        self.states = States(link, counts, self.items)
        self.draws = Draws(link)
        self.queue = Queue(link, counts, self.items)
        self.leases = Leases(link)
        self.rounds = RoundsTable(link, counts)
        self.freezes = Freezes(link)
        self.locks = Locks(link)

    def keep_first_rows(self, count: int, revision: int) -> None:
        """Delete the later rows, added at ``revision``, and all that was worked out with them."""
        self.items.regroup({row: row for row, _ in self.items.with_copies() if row >= count})
        later_rounds = select(schema.rounds.c.id).where(schema.rounds.c.item_count > count)
        of_rows = [schema.states, schema.queue, schema.leases, schema.vectors, schema.given_votes]
        for table, condition in (
            (schema.votes, schema.votes.c.round_id.in_(later_rounds)),
            (schema.rounds, schema.rounds.c.item_count > count),
            (schema.draws, schema.draws.c.item_count > count),
            (schema.freezes, schema.freezes.c.revision >= revision),
            *((table, table.c.item_id >= count) for table in (*of_rows, schema.events)),
            (schema.items, schema.items.c.id >= count),
        ):
            self._link.change(table.delete().where(condition))
        self.counts.forget("states", "events")
