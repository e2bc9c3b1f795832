import asyncio
import csv
import gc
import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random

import pytest
from textual import events
from textual.keys import _character_to_key, key_to_character

from qbc_labeling import Session
from qbc_tui.app import LabelApp
from qbc_tui.keyboard import Busy
from qbc_tui.screens import state_screen

WORDS = {
    "fruit": ["apple", "pear", "plum", "cherry", "peach", "mango", "lemon", "grape"],
    "tool": ["hammer", "wrench", "drill", "chisel", "pliers", "saw", "clamp", "spanner"],
}


class Person:
    """Types at the real app with no pause between keys, and reads what it paints."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self.time = 0.0
        self.app.now = lambda: self.time

    @property
    def state(self):
        return self.app.labeling.state

    @property
    def row(self):
        return self.state.item.row

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def type(self, *parts, after=10):
        self.press(*parts, after=after)
        await self.settle()

    def press(self, *parts, after=10):
        """Each part is text, or a key's name in angle brackets. All come ``after`` seconds."""
        self.time += after
        for part in parts:
            named = part.startswith("<") and part.endswith(">")
            for key in [part[1:-1]] if named else part:
                character = key_to_character(key) if named else key
                event = events.Key(key if named else _character_to_key(key), character)
                event.time = self.time
                self.app.post_message(event)

    async def click(self, text):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.pilot.click(offset=(line.index(text), y))
        await self.settle()

    async def poll(self):
        self.app.call_later(self.app.labeling.poll)
        await self.settle()

    async def settle(self):
        """Wait until no job runs, and no message is on its way anywhere."""
        calm = 0
        while calm < 2 and self.app.return_code is None:
            await self.drain()
            running = [worker for worker in self.app.workers if not worker.is_finished]
            await asyncio.gather(*(worker.wait() for worker in running), return_exceptions=True)
            if self.app.return_code is None:
                await self.pilot.pause(0)
            calm = 0 if running or isinstance(self.app.screen, Busy) else calm + 1
        await self.drain()

    async def drain(self):
        """Wait until the app has looked at every key so far, or has ended."""
        done = asyncio.get_running_loop().create_future()
        if self.app.call_later(done.set_result, None):
            await asyncio.wait([done, self.app._task], return_when=asyncio.FIRST_COMPLETED)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "QBC_THEME", "COLORFGBG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def no_timers():
    """A test polls when it means to, however slow the machine is."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(state_screen, "_POLL_SECONDS", 3600)
        yield


@pytest.fixture
def open_app():
    @asynccontextmanager
    async def running(start, size=(80, 24), rounds=False, **options):
        app = LabelApp(start, rounds=rounds, **options)
        async with app.run_test(size=size, notifications=True) as pilot:
            person = Person(pilot)
            await person.settle()
            yield person

    return running


@pytest.fixture(autouse=True)
def few_collections():
    """As in the real app: each full collection would go through all that has been imported."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    yield
    gc.set_threshold(*usual)


@pytest.fixture(scope="session")
def truth():
    return [list(WORDS)[row % 2] for row in range(120)]


@pytest.fixture(scope="session")
def originals(tmp_path_factory, truth):
    """A folder of the files that each test gets its own copy of."""
    random, folder = Random(0), tmp_path_factory.mktemp("originals")
    with (folder / "things.csv").open("w", newline="") as file:
        texts = (" ".join(random.sample(WORDS[name], 4)) for name in truth)
        csv.writer(file).writerows([["text"], *([f"{t} no{n}x"] for n, t in enumerate(texts))])
    Session.create(folder / "new.qbc", folder / "things.csv", classes=list(WORDS)).close()
    with Session.open(shutil.copy(folder / "new.qbc", folder / "trained.qbc")) as session:
        for row in range(40):
            session.label(row, truth[row or 1])
        session.retrain()
    return folder


@pytest.fixture
def things(originals, tmp_path):
    """A file of short texts, each about fruit or about tools."""
    return Path(shutil.copy(originals / "things.csv", tmp_path))


@pytest.fixture
def make_session(tmp_path):
    opened = []

    def make(source, **options):
        opened.append(Session.create(tmp_path / f"s{len(opened)}.qbc", source, **options))
        return opened[-1]

    yield make
    for session in opened:
        session.close()


@pytest.fixture
def session(originals, tmp_path):
    with Session.open(shutil.copy(originals / "new.qbc", tmp_path / "s0.qbc")) as session:
        yield session


@pytest.fixture
def trained(originals, tmp_path):
    """After a round on 40 labels, of which that of row 0 is wrong."""
    with Session.open(shutil.copy(originals / "trained.qbc", tmp_path / "s0.qbc")) as session:
        yield session


@pytest.fixture
def labels():
    """Row → class, oldest first."""

    def read(session):
        entries = reversed(session.browse.history(limit=10_000))
        return {entry.item.row: entry.item.label for entry in entries if entry.item.label}

    return read


@pytest.fixture
def events_of():
    def read(session, kind="label"):
        return session.view.events([kind])

    return read
