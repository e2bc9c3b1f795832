"""The qbc command. Each command has a module, and imports what is heavy only when it runs."""

from qbc_tui.cli.app import main

__all__ = ["main"]
