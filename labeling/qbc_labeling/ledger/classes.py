"""A session's classes: their names, their keys, and what became of merged and removed ones."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from qbc_labeling.answers import ANSWER_TYPES
from qbc_labeling.settings import Settings
from qbc_labeling.spelling import class_key
from qbc_plugin.errors import QbcError
from qbc_storage.records import Answer, Event, StoredClass
from qbc_storage.store import Transaction

KEYS = "1234567890"
MAX_CLASSES = 1_000
MAX_NAME_LENGTH = 200
_ANSWERS = ("label", "settle", "import")


class ClassSet:
    """The classes at one moment, and answers in terms of them."""

    def __init__(self, tx: Transaction) -> None:
        self.by_id = {stored.id: stored for stored in tx.classes.all()}
        self.active = [stored for stored in self.by_id.values() if stored.active]
        self.answer_type = ANSWER_TYPES[tx.settings.get("answer_type", Settings.answer_type)]
        # By class: the last event before it was added, if answers up to then say nothing of it.
        self.late: dict[int, int] = self._late(tx) if self.answer_type.several else {}

    def unknown_at(self, event_id: int) -> set[int]:
        """The classes of which an answer given then says nothing."""
        return {class_id for class_id, added in self.late.items() if added >= event_id}

    def completed(self, given: Sequence[tuple[Answer, int]]) -> list[Answer]:
        """Answers on one item, from each with its event. None disputes a class it never saw."""
        answers = [answer for answer, _ in given]
        for class_id, added in self.late.items() if len(given) > 1 else ():
            knowing = [answer for answer, event_id in given if event_id > added]
            if knowing and class_id in self.answer_type.merge(knowing)[0]:
                answers = [
                    answer if event_id > added else tuple(sorted({*answer, class_id}))
                    for answer, (_, event_id) in zip(answers, given, strict=True)
                ]
        return answers

    def parse(self, label: object) -> Answer:
        return tuple(sorted({self.get(name).id for name in self.answer_type.names_given(label)}))

    def today(self, answer: Answer | None) -> Answer | None:
        """What an old answer counts for, after merges and removals."""
        return None if answer is None else self.answer_type.remaining([*map(self.current, answer)])

    def label(self, answer: Answer | None) -> Any:
        """An answer as users see it today, or None."""
        answer = self.today(answer)
        return None if answer is None else self.answer_type.label(self.names(answer))

    def label_of_code(self, code: int) -> Any:
        """None for NO_CLASS."""
        return None if code < 0 else self.label(self.answer_type.answer(code))

    def subject_of(self, event: Event) -> Any:
        """Its answer as it was given, whatever has become of the classes; or the class changed."""
        if event.answer is None:
            return None
        names = [self.by_id[class_id].name for class_id in event.answer]
        return names[0] if event.item_id is None else self.answer_type.label(names)

    def code(self, answer: Answer | None) -> int | None:
        answer = self.today(answer)
        return None if answer is None else self.answer_type.code(answer)

    def current(self, class_id: int | None) -> int | None:
        """The class that an old answer counts for today: None if it has been removed."""
        stored = None if class_id is None else self.by_id.get(class_id)
        for _ in self.by_id:
            if stored is None or stored.merged_into is None:
                break
            stored = self.by_id.get(stored.merged_into)
        return stored.id if stored is not None and stored.active else None

    def names(self, class_ids: Iterable[int]) -> tuple[str, ...]:
        """Today's names in the given order, without repeats or removed classes."""
        today = dict.fromkeys(self.current(int(class_id)) for class_id in class_ids)
        return tuple(self.by_id[class_id].name for class_id in today if class_id is not None)

    def find(self, name: object) -> StoredClass | None:
        wanted = class_key(str(name))
        return next((stored for stored in self.active if class_key(stored.name) == wanted), None)

    def get(self, name: object) -> StoredClass:
        if found := self.find(name):
            return found
        names = [stored.name for stored in self.active]
        if not names:
            raise QbcError(f"There is no class {str(name)!r} yet; add it first.")
        likely = get_close_matches(str(name), names, n=10, cutoff=0) if names[10:] else names
        raise QbcError(f"There is no class {str(name)!r}; use one of {', '.join(likely)}.")

    def checked_name(self, name: object, own_id: int | None = None) -> str:
        """A name fit for a new or renamed class."""
        text = storable(str(name).strip(), "A class's name")
        if not text:
            raise QbcError("A class's name cannot be empty; type at least one character.")
        if len(text) > MAX_NAME_LENGTH:
            raise QbcError(f"A class's name has at most {MAX_NAME_LENGTH} characters; shorten it.")
        if (twin := self.find(text)) and twin.id != own_id:
            raise QbcError(f"There is already a class {twin.name!r}; choose another name.")
        return text

    def _late(self, tx: Transaction) -> dict[int, int]:
        """A class is as old as the oldest that was merged into it."""
        saved, added = tx.settings.get("classes_added", {}), {}
        for class_id in sorted(self.by_id, key=lambda each: -saved.get(str(each), 0)):
            added[self.current(class_id)] = saved.get(str(class_id), 0)
        return {class_id: at for class_id, at in added.items() if class_id is not None and at}


def storable(text: str, what: str) -> str:
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in text):
        raise QbcError(f"{what} holds a character that is not text; type it again.")
    return text


def create_classes(tx: Transaction, classes: Sequence[tuple[str, str]]) -> list[StoredClass]:
    """Add (name, description) pairs, each with a key of its own while keys last."""
    known = ClassSet(tx)
    if len(known.active) + len(classes) > MAX_CLASSES:
        raise QbcError(f"A session has at most {MAX_CLASSES:,} classes; merge or drop some.")
    names = [stored.name for stored in known.active] + [str(name).strip() for name, _ in classes]
    all_digits = all(len(name) == 1 and name in KEYS for name in names)
    free_keys = [key for key in KEYS if all(key != c.key for c in known.by_id.values())]
    created = []
    for name, description in classes:
        name = known.checked_name(name)
        key = name if all_digits and name in free_keys else next(iter(free_keys), None)
        if key:
            free_keys.remove(key)
        new = StoredClass(len(known.by_id), name, storable(description, "A description"), key)
        tx.classes.add(new)
        known.by_id[new.id] = new
        known.active.append(new)
        created.append(new)
    if created and known.answer_type.several and tx.events.find(_ANSWERS, last=1):
        added = {str(new.id): tx.events.revision() for new in created}
        tx.settings.update(classes_added=tx.settings.get("classes_added", {}) | added)
    return created
