"""What the screen shows: the item, the list that it is from, and the last answers.

The methods wait for the database, so the screen calls them one at a time, from a thread.
"""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from qbc_labeling.ledger.history import Action, AlreadyAnsweredError, StepRefusedError
from qbc_labeling.ledger.items import Item
from qbc_labeling.session import Session
from qbc_labeling.sitting import Sight
from qbc_plugin.errors import QbcError
from qbc_storage.errors import ConnectionLostError
from qbc_tui.answers import ANSWER_INPUTS
from qbc_tui.goals import GOAL_DISPLAYS
from qbc_tui.goals.base import GoalDisplay
from qbc_tui.review_lists import ReviewList
from qbc_tui.wording import describe_action, describe_votes, row_name, why_asked

_PACE_ANSWERS = 30
_BREAK_SECONDS = 120  # a longer answer was a break, and is left out of the pace


class Notice(NamedTuple):
    text: str
    tone: Literal["plain", "warning", "error"] = "plain"


class Answer(NamedTuple):
    item: Item
    label: Any  # None for a skip
    seconds: float
    review: ReviewList | None  # the list that it was given in


Step = Callable[[], object]


class ScreenState:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.item: Item | None = None
        self.review: ReviewList | None = None
        self.answers: list[Answer] = []  # of this run, but for those undone
        self.notice: Notice | None = None
        self.new_class: str | None = None  # added, and its neighbours not yet reviewed
        self.suggested: set[int] = set()  # rows for which the committee's opinion has been shown
        self.unsaved = False  # the last change failed
        self.disconnected = False  # the last read or write failed
        self.keys_outdated = False  # what is on show is not what the next keys were typed for
        self.held: dict[str, int] = {}  # how many items others hold, once this person has none
        self.file_notices: list[str] = []  # what has become of the session's file
        self.input = ANSWER_INPUTS[session.settings.answer_type]()
        self._goals = {kind: display() for kind, display in GOAL_DISPLAYS.items()}
        self._undone: list[Answer] = []
        self._sight: Sight | None = None  # what the last step has read already
        self._show_figures(session.sitting.look(None))

    def do(self, step: Step) -> str | None:
        """Make a change and catch up with it. Returns what went wrong, if it was not saved."""
        self.notice = None
        try:
            step()
        except (AlreadyAnsweredError, StepRefusedError) as refusal:
            # Nothing has failed, and the same key again would do something else.
            self.unsaved, self.disconnected, self.keys_outdated = False, False, True
            self.refresh(reread=True)
            if not self.disconnected:
                self.notice = Notice(str(refusal), "warning")
            return str(refusal)
        except QbcError as error:
            self.unsaved, self.disconnected = True, isinstance(error, ConnectionLostError)
            self.notice = Notice(f"Not saved. {error}", "error")
            return str(error)
        self.unsaved = self.disconnected = False
        self.refresh(reread=True)
        return None

    def refresh(self, *, reread: bool = False) -> None:
        """Read the figures, and an item if none is shown. One on show stays until labelled."""
        try:
            self._catch_up(reread)
        except QbcError as error:
            lost = "Not saved. " if self.unsaved else ""
            self.disconnected, self.notice = True, Notice(f"{lost}{error} Trying again…", "error")
            return
        if self.disconnected:
            again = " Your last key was not saved: press it again." if self.unsaved else ""
            self.disconnected, self.notice = False, Notice(f"Connected again.{again}", "warning")

    @property
    def goal(self) -> GoalDisplay:
        return self._goals[self.status.goal.kind]

    @property
    def pace(self) -> float | None:
        """Answers a minute."""
        times = [a.seconds for a in self.answers[-_PACE_ANSWERS:] if a.seconds < _BREAK_SECONDS]
        total = sum(times)
        return 60 * len(times) / total if len(times) >= 3 and total > 0 else None

    @property
    def labels_to_check(self) -> str | None:
        """The label column, if it has left nothing to ask."""
        if self.item or not self.status.complete or self.status.answered:
            return None
        return next((c.name for c in self.session.settings.columns if c.role == "label"), None)

    def upcoming(self) -> list[Item]:
        """The items that may come next. Any thread may ask."""
        if review := self.review:
            return review.items[review.position + 1 :][:2]
        return self.session.sitting.upcoming()

    def take_file_notices(self) -> list[str]:
        """The news of the session's file since the last call."""
        news = self.session.take_notices()
        self.file_notices += news
        return news

    def class_with_key(self, key: str) -> str | None:
        return next((stored.name for stored in self.classes if stored.key == key), None)

    def say(self, text: str) -> None:
        self.notice = Notice(text)

    def label(self, label: Any) -> None:
        if self.item is None:
            return
        try:
            suggested = self.item.row in self.suggested
            if self.item.reason == "conflict":
                self.session.settle(self.item, label)
            elif self.review:
                self.session.label(self.item, label, suggested=suggested)
            else:
                self._sight = self.session.sitting.answer(self.item, label, suggested=suggested)
        except AlreadyAnsweredError:
            self.move(1)
            self.item = None
            raise
        self._answered(self.item, label)

    def relabel(self, item: Item, name: str) -> None:
        """Press a class's key for an item other than the one on show."""
        item, label = (
            replace(item, handed_out=time.monotonic()),
            self.input.changed(item.label, name),
        )
        self.session.label(item, label, suggested=item.row in self.suggested)
        self.say(f"{row_name(item.row).capitalize()} is now {label}.")
        if item == self.item and not self.review:
            self.item = None

    def skip(self) -> None:
        if self.review:
            self.move(1)
        elif self.item:
            self._sight = self.session.sitting.answer(self.item, None)
            self._answered(self.item, None)

    def undo(self) -> None:
        action = self.session.undo()
        self.say(f"Undid {describe_action(action)}." if action else "There is nothing to undo.")
        if action is None or not _is_answer(action):
            return
        if self.answers and self.answers[-1].item.row == action.row:
            self._undone.append(self.answers.pop())
            # Even into a list that has ended, since the next key is meant for this item.
            self.review = self._undone[-1].review
        if self.review and not self.review.go_to(action.row):
            self.review = None
        self.item = None

    def redo(self) -> None:
        action = self.session.redo()
        self.say(f"Redid {describe_action(action)}." if action else "There is nothing to redo.")
        if action is None or not _is_answer(action):
            return
        if self._undone and self._undone[-1].item.row == action.row:
            self.answers.append(self._undone.pop())
        if self.review and self.review.go_to(action.row):
            self.review.position += 1
        self.item = None

    def add_class(self, name: str) -> None:
        self.session.add_class(name)
        added = self.session.class_details()[-1]
        self.new_class = added.name if self.status.labelled else None
        self.say(f"Added {added.name}" + (f" on the key {added.key}." if added.key else "."))

    def explain(self) -> None:
        """Say why the last item was asked. To say it of this one would sway the audit."""
        if self.answers:
            item = self.answers[-1].item
            why = why_asked(item, self.input.split_over(item))
            self.say(why + describe_votes(self.session.voting.on(item.row)))
            return
        entries = self.session.browse.history(limit=1)
        if entries and (asked_for := entries[0].asked_for) and entries[0].item != self.item:
            self.say(why_asked(replace(entries[0].item, reason=asked_for)))
        else:
            self.say("Why an item was asked is shown once you have answered it.")

    def last_labelled(self) -> Item | None:
        """The item to explain: that of a list if it has a label, or else the last one answered."""
        if self.review and self.item and self.item.label is not None:
            return self.item
        if self.answers:
            return None if self.answers[-1].label is None else self.answers[-1].item
        entries = self.session.browse.history(limit=1)
        return next((entry.item for entry in entries if entry.item.label is not None), None)

    def enter(self, review: ReviewList) -> None:
        if review.items:
            self.review, self.item = review, None
        else:
            self.say(review.if_empty)
            self.keys_outdated = True

    def leave(self) -> None:
        if self.review:
            self.review = self.item = None

    def move(self, steps: int) -> None:
        if self.review:
            self.review.position, self.item = max(0, self.review.position + steps), None

    def _answered(self, item: Item, label: Any) -> None:
        self.input.clear()
        self.answers.append(Answer(item, label, time.monotonic() - item.handed_out, self.review))
        self.item = None
        if self.review:
            self.review.items[self.review.position] = replace(item, label=label)
            self.review.position += 1

    def _catch_up(self, reread: bool) -> None:
        sight, self._sight = self._sight, None
        if self.review and self.item is None and self.review.position >= len(self.review.items):
            self.say(f"End of the list ({self.review.title}): back in the queue.")
            self.review = None
        if self.item:
            self._check(self.item, reread)
        elif self.review:
            items, position = self.review.items, self.review.position
            items[position] = self._as_it_is_now(items[position])
            self.item = replace(items[position], handed_out=time.monotonic())
        else:
            sight = sight or self.session.sitting.take()
            # The time that its answer takes starts now, and not before the commit.
            self.item = sight.item and replace(sight.item, handed_out=time.monotonic())
            self._show_figures(sight)
        self.held = {} if self.item else self.session.browse.held_by_others()

    def _check(self, item: Item, reread: bool) -> None:
        """Another window under this name is handed the same item, and may answer it first."""
        now = self._as_it_is_now(item)
        answered = now.label is not None and item.label is None and not self.review
        if answered and (following := self.session.next()) != item:
            self.item, self.keys_outdated = following, True
            said = f"{row_name(item.row).capitalize()} has been labelled {now.label} meanwhile."
            self.notice = Notice(said, "warning")
        elif reread:
            self.item = now

    def _as_it_is_now(self, item: Item) -> Item:
        """The figures are read with it."""
        sight = self.session.sitting.look(item)
        self._show_figures(sight)
        now = sight.item or item
        blind = item.blind or now.blind
        ranking = tuple(name for name in item.ranking if name in self.status.classes and not blind)
        stands = ranking == item.ranking and not blind  # no class of it was renamed or removed
        return replace(
            item,
            label=now.label,
            unknown=now.unknown,
            flagged=now.flagged,
            note=now.note,
            blind=blind,
            ranking=ranking,
            suggestion=item.suggestion if stands else None,
        )

    def _show_figures(self, sight: Sight) -> None:
        self.status, self.classes = sight.status, sight.classes
        if self.new_class not in self.status.classes:
            self.new_class = None
        self.goal.read(self.session.view, self.status)


def _is_answer(action: Action) -> bool:
    return action.kind in ("label", "skip", "settle")
