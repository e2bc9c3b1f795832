"""From an item's events to its state: which label stands, and whether people agree on it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from qbc_labeling.ledger.classes import ClassSet
from qbc_storage.records import Answer, Event, State
from qbc_storage.store import Transaction

# Values of State.agreement for answers that differ and that nobody has settled.
CONFLICTS = ("majority", "tied")
_ITEMS_AT_ONCE = 20_000


def refresh_states(tx: Transaction, item_ids: Iterable[int]) -> None:
    """Work these items' states out anew. Every change to their events must do so."""
    ids = sorted({int(item) for item in item_ids})
    for start in range(0, len(ids), _ITEMS_AT_ONCE):
        chunk = ids[start : start + _ITEMS_AT_ONCE]
        tx.states.replace(chunk, _states(tx, events_by_item(tx, chunk)))


def add_event(tx: Transaction, event: Event) -> Event:
    """Save an event on an item, and the item's new state. Returns it with its id."""
    row = event.item_id
    assert row is not None
    earlier = events_by_item(tx, [row]).get(row, [])
    event = event._replace(id=tx.events.append(event))
    tx.states.replace([row], _states(tx, {row: [*earlier, event]}))
    return event


def import_labels(tx: Transaction, labels: Mapping[int, Answer]) -> None:
    """Save labels made elsewhere, by item. A person's answer outranks them."""
    tx.events.append(*(Event("import", None, int(item), answer) for item, answer in labels.items()))
    refresh_states(tx, labels)


def events_by_item(tx: Transaction, item_ids: Iterable[int]) -> dict[int, list[Event]]:
    by_item = defaultdict(list)
    for event in tx.events.live_on(item_ids):
        if event.item_id is not None and event.target_id is None:
            by_item[event.item_id].append(event)
    return by_item


def answers(events: Sequence[Event], classes: ClassSet) -> dict[str, Answer]:
    """Each person's latest answer on one item, in the order in which they first answered."""
    latest = {e.annotator: (classes.today(e.answer), e.id) for e in events if e.kind == "label"}
    given = {
        who: (answer, at) for who, (answer, at) in latest.items() if who and answer is not None
    }
    return dict(zip(given, classes.completed([*given.values()]), strict=True))


def answers_of_originals(states: Iterable[State], classes: ClassSet) -> dict[int, Answer]:
    """One answer for each set of copies: people's outrank imported ones."""
    by_original = defaultdict(list)
    for state in states:
        if state.answer is not None:
            by_original[state.original].append(state)
    merged = {}
    for original, found in by_original.items():
        given = [state.answer or () for state in found]
        if len(found) > 1:
            given = classes.completed([(state.answer or (), state.event_id) for state in found])
            given = [a for a, s in zip(given, found, strict=True) if s.source == "human"] or given
        merged[original] = given[0] if len(given) == 1 else classes.answer_type.merge(given)[0]
    return merged


def unknown_on_originals(states: Iterable[State], classes: ClassSet) -> dict[int, set[int]]:
    """For the labelled originals that have any: the classes added since their last answer."""
    last: dict[int, int] = {}
    for state in states if classes.late else ():
        if state.answer is not None:
            last[state.original] = max(state.event_id, last.get(state.original, 0))
    return {item: unknown for item, at in last.items() if (unknown := classes.unknown_at(at))}


def codes_of_originals(states: Iterable[State], classes: ClassSet) -> dict[int, int]:
    merged = answers_of_originals(states, classes)
    return {original: classes.answer_type.code(answer) for original, answer in merged.items()}


def _states(tx: Transaction, by_item: Mapping[int, Sequence[Event]]) -> list[State]:
    classes, originals = ClassSet(tx), tx.items.originals(by_item)
    overlap = tx.settings.get("overlap", 0)
    seed = tx.settings.get("seed", 0) if overlap else 0
    states = []
    for item, events in by_item.items():
        wants_two = bool(overlap) and Random(f"overlap {seed} {item}").random() < overlap
        states.append(_state(item, originals[item], events, classes, wants_two))
    return states


def _state(
    item: int, original: int, events: Sequence[Event], classes: ClassSet, wants_two: bool
) -> State:
    last = {event.kind: event for event in events}
    label, agreement = _human_label(events, last, classes, wants_two)
    source = "human"
    if label is None and "import" in last:
        label, source = classes.today(last["import"].answer), "imported"
    decisions = [event for event in events if event.kind not in ("flag", "note")]
    answering = ("label", "settle") if source == "human" else ("import",)
    given = [event for event in events if event.kind in answering and label is not None]
    return State(
        item_id=item,
        original=original,
        answer=label,
        source=None if label is None else source,
        agreement=agreement,
        skipped=label is None and bool(decisions) and decisions[-1].kind == "skip",
        flagged="flag" in last and bool(last["flag"].detail),
        note=last["note"].detail if "note" in last else "",
        event_id=(given or decisions or events)[-1].id,
    )


def _human_label(
    events: Sequence[Event], last: Mapping[str, Event], classes: ClassSet, wants_two: bool
) -> tuple[Answer | None, str | None]:
    ruling = last.get("settle")
    if ruling and ruling.id > last.get("label", ruling._replace(id=0)).id:
        label = classes.today(ruling.answer)
        if label is not None:
            return label, "settled"
    given = list(answers(events, classes).values())
    if not given:
        return None, None
    if len(given) == 1:
        return given[0], "awaited" if wants_two else None
    return classes.answer_type.merge(given)
