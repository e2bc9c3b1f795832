"""From an item's events to its state: which label stands, and whether people agree on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from qbc_labeling.classes import ClassSet
from qbc_storage.records import Event, State
from qbc_storage.store import Transaction

# Values of State.agreement for answers that differ and that nobody has settled.
CONFLICTS = ("majority", "tied")
_ITEMS_AT_ONCE = 20_000


def refresh_states(tx: Transaction, item_ids: Iterable[int]) -> None:
    """Work these items' states out anew. Every change to their events must call this."""
    ids = sorted({int(item) for item in item_ids})
    classes = ClassSet(tx)
    overlap = tx.settings.get("overlap", 0)
    seed = tx.settings.get("seed", 0) if overlap else 0
    for start in range(0, len(ids), _ITEMS_AT_ONCE):
        chunk = ids[start : start + _ITEMS_AT_ONCE]
        originals = tx.items.originals(chunk)
        states = []
        for item, events in events_by_item(tx, chunk).items():
            wants_two = bool(overlap) and Random(f"overlap {seed} {item}").random() < overlap
            states.append(_state(item, originals[item], events, classes, wants_two))
        tx.states.replace(chunk, states)


def import_labels(tx: Transaction, labels: Mapping[int, int]) -> None:
    """Save labels made elsewhere, given as item → class id. A person's answer outranks them."""
    tx.events.append(
        *(Event("import", item_id=int(item), class_id=int(label)) for item, label in labels.items())
    )
    refresh_states(tx, labels)


def events_by_item(tx: Transaction, item_ids: Iterable[int]) -> dict[int, list[Event]]:
    by_item = defaultdict(list)
    for event in tx.events.live_on(item_ids):
        if event.item_id is not None and event.target_id is None:
            by_item[event.item_id].append(event)
    return by_item


def answers(events: Sequence[Event], classes: ClassSet) -> dict[str, int]:
    """Each person's latest answer on one item, in the order in which they first answered."""
    latest = {e.annotator: classes.current(e.class_id) for e in events if e.kind == "label"}
    return {who: label for who, label in latest.items() if who is not None and label is not None}


def labels_of_originals(states: Iterable[State]) -> dict[int, int]:
    """One label for each set of copies: people's before imported ones, then the commonest."""
    by_original = defaultdict(list)
    for state in states:
        if state.class_id is not None:
            by_original[state.original].append((state.source, state.class_id))
    labels = {}
    for original, found in by_original.items():
        human = [label for source, label in found if source == "human"]
        given = human or [label for _, label in found]
        labels[original] = given[0] if len(given) == 1 else Counter(given).most_common(1)[0][0]
    return labels


def _state(
    item: int, original: int, events: Sequence[Event], classes: ClassSet, wants_two: bool
) -> State:
    last = {event.kind: event for event in events}
    label, agreement = _human_label(events, last, classes, wants_two)
    source = "human"
    if label is None and "import" in last:
        label, source = classes.current(last["import"].class_id), "imported"
    decisions = [event for event in events if event.kind not in ("flag", "note")]
    return State(
        item_id=item,
        original=original,
        class_id=label,
        source=None if label is None else source,
        agreement=agreement,
        skipped=label is None and bool(decisions) and decisions[-1].kind == "skip",
        flagged="flag" in last and bool(last["flag"].detail),
        note=last["note"].detail if "note" in last else "",
        event_id=(decisions or events)[-1].id,
    )


def _human_label(
    events: Sequence[Event], last: Mapping[str, Event], classes: ClassSet, wants_two: bool
) -> tuple[int | None, str | None]:
    ruling = last.get("settle")
    if ruling and ruling.id > last.get("label", ruling._replace(id=0)).id:
        label = classes.current(ruling.class_id)
        if label is not None:
            return label, "settled"
    given = list(answers(events, classes).values())
    if not given:
        return None, None
    if len(given) == 1:
        return given[0], "awaited" if wants_two else None
    (label, most), *others = Counter(given).most_common()
    if not others:
        return label, "agreed"
    return label, "tied" if others[0][1] == most else "majority"
