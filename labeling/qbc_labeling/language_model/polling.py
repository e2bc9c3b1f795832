"""Asking about a plan's rows, several at a time, and saving the votes as they come."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qbc_labeling.language_model.planning import Plan
from qbc_labeling.language_model.replies import class_of_reply
from qbc_labeling.language_model.server import RefusedError, Server
from qbc_labeling.view import SessionView
from qbc_labeling.voting import Voting

SAVE_SECONDS = 2.0  # each save is an event in the history, so a fast server's votes share one
_MOST_REFUSALS = 5  # in a row; so many are no longer the rows' fault


@dataclass
class Tally:
    asked: int = 0
    abstained: int = 0
    unusable: str | None = None  # the first such reply
    cut: int = 0  # abstentions that ran into the limit on tokens
    tokens_in: int = 0
    tokens_out: int = 0


class Poll:
    """``tally`` counts what has been saved, however `run` ends."""

    def __init__(self, view: SessionView, voting: Voting, plan: Plan, server: Server) -> None:
        self._view, self._voting, self._plan, self._server = view, voting, plan, server
        self.tally = Tally()
        self._rows = map(int, plan.rows)
        self._unsaved: dict[int, int | None] = {}
        self._refused: dict[int, RefusedError] = {}
        self._next_save = 0.0

    def run(self, jobs: int, progress: Callable[[Tally], object]) -> None:
        try:
            asyncio.run(self._ask_all(jobs, progress))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            self._save()

    async def _ask_all(self, jobs: int, progress: Callable[[Tally], object]) -> None:
        async def work(*, until_answered: bool = False) -> None:
            for row in self._rows:
                await self._ask(row)
                progress(self.tally)
                if until_answered and self.tally.asked:
                    return

        asyncio.get_running_loop().set_exception_handler(_log_unless_stopping)
        async with self._server, asyncio.TaskGroup() as group:
            await work(until_answered=True)  # alone, so that a wrong key or name costs one request
            for _ in range(jobs):
                group.create_task(work())
        if self._refused and not self.tally.asked:
            raise next(iter(self._refused.values()))
        self._abstain_on_refused()

    async def _ask(self, row: int) -> None:
        messages = self._plan.prompt.messages(self._view.rows([row])[row].cells)
        try:
            reply = await self._server.reply(messages)
        except RefusedError as error:
            self._refused[row] = error
            if len(self._refused) >= _MOST_REFUSALS:
                raise
            return
        spellings, kind = self._plan.spellings, self._plan.prompt.answer_type
        vote = class_of_reply(reply.text, spellings, cut=reply.cut, answer_type=kind)
        self._record(row, vote, self._server.address.quote(reply.text))
        self.tally.cut += reply.cut and vote is None
        self.tally.tokens_in += reply.tokens_in
        self.tally.tokens_out += reply.tokens_out
        self._abstain_on_refused()
        if time.monotonic() >= self._next_save:
            self._save()

    def _abstain_on_refused(self) -> None:
        """The server answers other rows, so it is these that are too long, or that it filters."""
        while self._refused:
            row, error = self._refused.popitem()
            self._record(row, None, str(error))

    def _record(self, row: int, vote: int | None, reply: str) -> None:
        self._unsaved[row] = vote
        self.tally.asked += 1
        self.tally.abstained += vote is None
        if vote is None and self.tally.unusable is None:
            self.tally.unusable = reply

    def _save(self) -> None:
        if self._unsaved:
            classes = self._view.classes()  # someone may have renamed one meanwhile
            names = {
                r: None if c is None else classes.label_of_code(c) for r, c in self._unsaved.items()
            }
            self._voting.save(self._plan.voter, "model", names)
            self._unsaved.clear()
        self._next_save = time.monotonic() + SAVE_SECONDS


def _log_unless_stopping(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A signal that lands inside a task ends the run, and asyncio would print it as a crash."""
    if not isinstance(context.get("exception"), SystemExit | KeyboardInterrupt):
        loop.default_exception_handler(context)
