"""The screen's colours. Nothing is told by colour alone."""

import os
from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

_CURSOR = {"block-cursor-text-style": "bold", "block-cursor-blurred-text-style": "none"}
_DARK = Theme(
    "dark",
    primary="#7aa2f7",
    accent="#7dcfff",
    success="#9ece6a",
    warning="#e0af68",
    error="#f7768e",
    foreground="#dde1ee",
    background="#16181f",
    surface="#1d202a",
    panel="#272b38",
    variables={"quiet": "#949cb5", "line": "#4b526b", "block-cursor-foreground": "#16181f"}
    | _CURSOR,
)
_LIGHT = Theme(
    "light",
    primary="#2455c3",
    accent="#00688f",
    success="#2b6f1e",
    warning="#8a5300",
    error="#b91c3c",
    foreground="#1f2330",
    background="#fbfbfd",
    surface="#f2f3f7",
    panel="#e3e6ee",
    dark=False,
    variables={"quiet": "#596078", "line": "#aab0c2", "block-cursor-foreground": "#ffffff"}
    | _CURSOR,
)
# The terminal's own colours, whatever they are. Cursors are reversed, so they show without any.
_TERMINAL = replace(
    BUILTIN_THEMES["ansi-dark"],
    name="terminal",
    primary="ansi_cyan",
    accent="ansi_cyan",
    variables=BUILTIN_THEMES["ansi-dark"].variables
    | {
        f"{cursor}-{part}": value
        for cursor in ("block-cursor", "block-cursor-blurred", "input-cursor")
        for part, value in (
            ("foreground", "ansi_default"),
            ("background", "ansi_default"),
            ("text-style", "reverse"),
        )
    }
    | {"quiet": "ansi_default", "line": "ansi_default"},
)
THEMES = {theme.name: theme for theme in (_DARK, _LIGHT, _TERMINAL)}


def first_theme() -> str:
    """The one named by QBC_THEME, or else the one that suits what the terminal says of itself."""
    if "NO_COLOR" in os.environ:
        return "terminal"
    if (named := os.environ.get("QBC_THEME", "")) in THEMES:
        return named
    return "light" if os.environ.get("COLORFGBG", "").endswith((";7", ";15")) else "dark"
