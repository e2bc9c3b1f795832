"""What each key of the labeling screen does."""

import asyncio
from typing import Any, ClassVar

from qbc_labeling.goals.find_all import DEFAULT_RECALL
from qbc_labeling.ledger.items import Item
from qbc_plugin.errors import QbcError
from qbc_tui import review_lists
from qbc_tui.screens import keys
from qbc_tui.screens.classes import ClassesScreen
from qbc_tui.screens.dialogs import Question
from qbc_tui.screens.export import Export
from qbc_tui.screens.history import HistoryScreen
from qbc_tui.screens.picker import Choice, Picker, TagPicker
from qbc_tui.screens.state_screen import StateScreen
from qbc_tui.screens.topics import open_topics
from qbc_tui.themes import THEMES
from qbc_tui.widgets.footer import key_name
from qbc_tui.wording import row_name


class LabelScreen(StateScreen):
    BINDINGS: ClassVar = list(keys.BINDINGS)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("move", "back") or self.state.review is not None

    # Answering

    async def action_digit(self, key: str) -> None:
        if name := self.state.class_with_key(key):
            await self._press(name)
        else:
            self.say(f"No class has the key {key}; n adds one.")

    async def action_accept(self) -> None:
        asked = self.asked
        answer = self.state.input.on_enter(asked) if asked else None
        if asked is None or answer is None:
            self.action_pick()
            return
        item = asked.item
        # A doubted label that is kept is saved again, so that it is not doubted again.
        is_news = item.reason in ("doubtful", "conflict") or item.unknown or answer != item.label
        await (self._label(answer) if is_news or not asked.in_list else self.action_move(1))

    def action_pick(self) -> None:
        item = self._item()
        if item is None:
            return
        many = not all(stored.key for stored in self.state.classes)
        ranking = item.ranking if (many or self.suggesting) and not item.blind else ()
        if ranking:
            self.state.suggested.add(item.row)
        title = f"Label {row_name(item.row)}" + " · likeliest first" * bool(ranking)
        first, answers = ranking or self._as_the_last_hit(item), self.state.input
        if answers.picks_several:
            self.host.open(
                TagPicker(
                    title,
                    self.class_choices(first),
                    lambda choice: self._press(choice.name),
                    lambda: answers.chosen(self.asked) if self.asked else (),
                    self.action_accept,
                )
            )
        else:
            self.pick_class(title, self._press, first=first, offer_first=bool(first))

    async def action_skip(self) -> None:
        if self._item():
            await self.perform(self.state.skip)

    async def action_undo(self) -> None:
        if self.state.input.clear():
            self.say("Took back your toggles; u again undoes the last answer.")
        else:
            await self.perform(self.state.undo)

    async def action_redo(self) -> None:
        await self.perform(self.state.redo)

    async def action_flag(self) -> None:
        if item := self._item():
            await self.perform(lambda: self.session.flag(item, not item.flagged))

    def action_note(self) -> None:
        if item := self._item():
            title = f"Note on {row_name(item.row)}"
            self.ask(title, lambda text: self.session.note(item, text), item.note)

    def action_suggestions(self) -> None:
        self.suggesting = not self.suggesting
        on = "Suggestions are on. Audit items get none."
        self.say(on if self.suggesting else "Suggestions are off.")

    async def action_why(self) -> None:
        await self.perform(self.state.explain)

    async def action_explain(self) -> None:
        from qbc_tui.screens.explanation import ExplanationScreen

        try:
            item = await asyncio.to_thread(self.state.last_labelled)
        except QbcError as error:
            self.complain(str(error))
            return
        if item:
            self.host.open(ExplanationScreen(self, item))
        else:
            self.say(keys.NOT_YET_EXPLAINED)

    # Reviewing

    def action_search(self) -> None:
        async def search(words: str) -> None:
            self.open_review(
                "Searching", lambda stop: review_lists.search(self.session, words, stop)
            )

        hint = "Finds the unlabelled items that hold all these words. R then makes it a rule."
        self.host.open(Question("Search the pool", search, hint=hint))

    async def action_skipped(self) -> None:
        await self.perform(lambda: self.state.enter(review_lists.skipped(self.session)))

    async def action_conflicts(self) -> None:
        await self.perform(lambda: self.state.enter(review_lists.conflicts(self.session)))

    def action_doubtful(self) -> None:
        self.open_review("Weighing the labels", lambda _: review_lists.doubtful(self.session))

    def action_predicted(self) -> None:
        async def review(name: str) -> None:
            self.open_review(
                "Reading the predictions", lambda _: review_lists.predicted(self.session, name)
            )

        self.pick_class("Check the items predicted as", review)

    async def action_nearest(self) -> None:
        if self.state.new_class:
            await self.review_nearest(self.state.new_class)
        else:
            self.pick_class("Review the labels nearest to", self.review_nearest)

    def action_history(self, flagged: bool = False) -> None:
        self.host.open(HistoryScreen(self, flagged))

    def action_flagged(self) -> None:
        self.action_history(flagged=True)

    async def action_move(self, steps: int) -> None:
        await self.perform(lambda: self.state.move(steps))

    async def action_back(self) -> None:
        await self.perform(self.state.leave)

    # The session

    def action_new_class(self) -> None:
        self.ask("New class", self.state.add_class)

    def action_classes(self) -> None:
        self.host.open(ClassesScreen(self))

    def action_topics(self) -> None:
        open_topics(self)

    async def action_voters(self) -> None:
        from qbc_tui.screens.voters import open_voters

        if not (column := self.state.labels_to_check):
            open_voters(self)
        elif not await self.perform(lambda: self.session.configure(vote_column=[column])):
            self.say(f"The labels in {column} are votes now. % sets a target to guarantee.")

    def action_rule(self) -> None:
        from qbc_tui.screens.voters import ask_for_rule

        ask_for_rule(self, " ".join(self.state.review.words if self.state.review else ()), self.say)

    def action_dashboard(self) -> None:
        from qbc_tui.screens.dashboard import Dashboard

        self.host.open(Dashboard(self.state))

    async def action_audit(self) -> None:
        if self.state.status.complete:
            self.say("Every item has a label, so none is left to draw.")
        elif not await self.perform(lambda: self.session.audit(keys.AUDIT_ITEMS)):
            self.say(f"Up to {keys.AUDIT_ITEMS} random items follow, to tighten the figure.")

    def action_target(self) -> None:
        def save(text: str) -> None:
            share, _, scope = text.partition(" ")
            if scope.strip() not in ("", "predicted"):
                raise QbcError("Type a share such as 97%, alone or with the word predicted.")
            share += "%" if share.isdecimal() and share != "1" else ""  # the key itself was %
            self.session.configure(target=share, target_predicted=bool(scope))

        hint = "The share of the rows to guarantee, as in 97% or 97% predicted. 0 is for none."
        self.ask("Target", save, hint=hint)

    def action_find(self) -> None:
        async def ask_recall(name: str) -> None:
            def save(text: str) -> None:
                self.session.configure(find=name, recall=text or DEFAULT_RECALL)

            hint = f"The share that must be found. Enter alone takes {DEFAULT_RECALL:.0%}."
            self.ask(f"Find all of {name}", save, hint=hint, if_unchanged=True)

        self.pick_class("Find all of which class", ask_recall)

    def action_export(self) -> None:
        Export(self).start()

    # The screen

    def action_scroll(self, lines: int) -> None:
        self.item_view.scroll_lines(lines)

    def action_page(self, pages: int) -> None:
        self.item_view.scroll_pages(pages)

    def action_copy(self) -> None:
        if item := self._item():
            self.app.copy_to_clipboard("\t".join(self.presenter(item).cells.values()))
            self.say("Copied, if your terminal lets programs use the clipboard.")

    async def action_view(self) -> None:
        if item := self._item():
            await self.open_images(item)

    def action_highlight(self) -> None:
        now, hint = self.session.settings.highlight, "Words or phrases, with commas between."
        self.ask(
            "Highlight", lambda text: self.session.configure(highlight=text), ", ".join(now), hint
        )

    def action_theme(self) -> None:
        if self.app.no_color:
            self.say("Colours are off, since NO_COLOR is set.")
            return
        names = list(THEMES)
        self.app.theme = name = names[(names.index(self.app.theme) + 1) % len(names)]
        self.say(f"Colours: {name}. Set QBC_THEME={name} to start with them.")

    def action_palette(self) -> None:
        actions = {
            Choice(binding.tooltip, key=key_name(binding)): binding.action
            for binding in keys.COMMANDS
            if self.check_action(binding.action, ())
        }
        self.host.open(Picker("Commands", [*actions], lambda c: self.run_action(actions[c])))

    def action_help(self) -> None:
        from qbc_tui.screens.help import HelpScreen

        self.host.open(HelpScreen(self.state.classes, self.state.input.key_help))

    def _as_the_last_hit(self, item: Item) -> tuple[str, ...]:
        """Hits of one search tend to share a class, which then need not be typed again."""
        for last in self.state.answers[-1:]:
            searching = item.reason == last.item.reason == "search" and not item.blind
            if searching:
                return tuple(name for name in self.state.status.classes if name == last.label)
        return ()

    def _item(self) -> Item | None:
        """The item for a key that needs one. A lost connection has its own message."""
        if self.state.item is None and not self.state.disconnected:
            self.hint("That key needs an item, and none is on show.")
        return self.state.item

    async def _press(self, name: str) -> None:
        if not (self._item() and (asked := self.asked)):
            return
        if (answer := self.state.input.press(asked, name)) is None:
            self.show()
        else:
            await self._label(answer)

    async def _label(self, answer: Any) -> None:
        await self.perform(lambda: self.state.label(answer))
