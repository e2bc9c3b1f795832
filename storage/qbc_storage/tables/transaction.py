"""All tables at once."""

from sqlalchemy import Connection

from qbc_storage.tables.asking import Draws, Leases, Queue
from qbc_storage.tables.history import Classes, Events, States
from qbc_storage.tables.pool import Items, SettingsTable, Vectors
from qbc_storage.tables.rounds import Freezes, Locks, RoundsTable


class Transaction:
    """A session's tables within one transaction."""

    def __init__(self, connection: Connection) -> None:
        self.settings = SettingsTable(connection)
        self.items = Items(connection)
        self.vectors = Vectors(connection)
        self.classes = Classes(connection)
        self.events = Events(connection)
        self.states = States(connection)
        self.draws = Draws(connection)
        self.queue = Queue(connection)
        self.leases = Leases(connection)
        self.rounds = RoundsTable(connection)
        self.freezes = Freezes(connection)
        self.locks = Locks(connection)
