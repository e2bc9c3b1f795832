"""The labeling screen's keys, declared once for the footer, the help and the command palette."""

from textual.binding import Binding

from qbc_labeling.ledger.classes import KEYS
from qbc_tui.widgets.footer import key_name

AUDIT_ITEMS = 20
NOT_YET_EXPLAINED = "An item is explained once it has a label."


def _key(keys: str, action: str, says: str, footer: str = "", shown_as: str = "") -> Binding:
    return Binding(keys, action, footer, bool(footer), shown_as or None, tooltip=says)


EXPLAIN = _key("W", "explain", "Explain the last item's class")  # the history has it too
GROUPS = {
    "Answer": [
        _key(KEYS[0], f"digit('{KEYS[0]}')", "Label as that class", shown_as="1…0"),
        _key("space", "pick", "Choose a class by name"),
        _key("enter", "accept", "Accept what is offered"),
        _key("u,backspace,ctrl+z", "undo", "Undo", "undo"),
        _key("r,ctrl+y", "redo", "Redo"),
        _key("s", "skip", "Skip", "skip"),
        _key("f", "flag", "Flag or unflag", "flag"),
        _key("m", "note", "Make a note", "note"),
        _key("g", "suggestions", "Suggestions on or off"),
        _key("w", "why", "Why the last item was asked", "why"),
        EXPLAIN,
    ],
    "Review": [
        _key("slash", "search", "Search the pool", "search", "/"),
        _key("h", "history", "History of labels", "history"),
        _key("k", "skipped", "Skipped items"),
        _key("F", "flagged", "Flagged items"),
        _key("p", "predicted", "Check a predicted class"),
        _key("l", "doubtful", "Second look at doubted labels"),
        _key("o", "nearest", "Other labels near a class"),
        _key("x", "conflicts", "Settle conflicts"),
        _key("right", "move(1)", "Next or previous in a list", "move", "←→"),
        _key("escape", "back", "Back to the queue", "queue", "esc"),
    ],
    "Session": [
        _key("n", "new_class", "New class", "new class"),
        _key("c", "classes", "Edit the classes", "classes"),
        _key("T", "topics", "Topics: groups of like rows"),
        _key("v", "voters", "Voters, and how they fare"),
        _key("R", "rule", "New rule, as from a search"),
        _key("d", "dashboard", "Dashboard", "dashboard"),
        _key("a", "audit", f"Audit {AUDIT_ITEMS} random items"),
        _key("percent_sign", "target", "Set a target to guarantee", shown_as="%"),
        _key("asterisk", "find", "Find all of a class", shown_as="*"),
        _key("e", "export", "Export", "export"),
    ],
    "Screen": [
        _key("down", "scroll(1)", "Scroll; also page up and down", shown_as="↑↓"),
        _key("H", "highlight", "Words to highlight"),
        _key("y", "copy", "Copy the item's text"),
        _key("i", "view", "Open the image in a viewer"),
        _key("t", "theme", "Change the colours"),
        _key("colon,ctrl+p", "palette", "Command palette", "commands", ":"),
        _key("question_mark,f1", "help", "Help", "help", "?"),
        _key("q", "app.quit", "Quit", "quit"),
    ],
}
_UNLISTED = [
    *(_key(digit, f"digit('{digit}')", "") for digit in KEYS[1:]),
    _key("left", "move(-1)", ""),
    _key("up", "scroll(-1)", ""),
    _key("pagedown", "page(1)", ""),
    _key("pageup", "page(-1)", ""),
    _key("end", "page(1_000_000)", ""),
    _key("home", "page(-1_000_000)", ""),
]
LISTED = [binding for group in GROUPS.values() for binding in group]
COMMANDS = [b for b in LISTED if "(" not in b.action and b.action not in ("palette", "accept")]

# A narrow footer drops keys from the end of this order, but keeps the last two.
_FOOTER_ORDER = "esc ←→ u s f / n h d m c e w : ? q"
BINDINGS = [
    *sorted((b for b in LISTED if b.show), key=lambda b: _FOOTER_ORDER.split().index(key_name(b))),
    *(b for b in LISTED if not b.show),
    *_UNLISTED,
]
