"""qbc ask"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qbc_tui.cli.arguments import SessionArgument, option
from qbc_tui.output import progress, say, show, wrapped_lines

if TYPE_CHECKING:
    from qbc_labeling.language_model.address import Address
    from qbc_labeling.language_model.planning import Plan
    from qbc_labeling.language_model.polling import Poll, Tally

_WARN_AFTER = 20  # replies, if none of them was usable


def _number(flag: str, text: str, least: int = 1, most: int | None = None) -> Any:
    return typer.Option(flag, help=text, metavar="N", min=least, max=most)


def ask(
    session: SessionArgument,
    model: Annotated[str, option("--model", "The model, as the server names it.", "NAME")],
    base_url: Annotated[
        str | None,
        option("--base-url", "The server's API. [default: OPENAI_BASE_URL, or OpenAI's]", "URL"),
    ] = None,
    limit: Annotated[int | None, _number("--limit", "Ask about so many rows at most.")] = None,
    examples: Annotated[int, _number("--examples", "Labelled rows in the prompt.", 0)] = 8,
    max_chars: Annotated[int, _number("--max-chars", "Cut a row to so many characters.")] = 2000,
    max_tokens: Annotated[
        int | None, _number("--max-tokens", "Cut a reply to so many tokens, reasoning included.")
    ] = None,
    name: Annotated[
        str | None, option("--name", "The voter's name. [default: the model's]", "NAME")
    ] = None,
    jobs: Annotated[int, _number("--jobs", "Requests at a time.", most=256)] = 4,
    dry_run: Annotated[bool, option("--dry-run", "Print the first prompt; send nothing.")] = False,
    yes: Annotated[bool, option("--yes", "Send without asking first.")] = False,
) -> None:
    """Send rows to a language model, and keep its answers as votes. Run it again to go on."""
    from qbc_labeling import Session
    from qbc_labeling.language_model.address import Address
    from qbc_labeling.language_model.planning import make_plan
    from qbc_labeling.language_model.polling import Poll
    from qbc_labeling.language_model.server import Server

    address = Address(base_url)
    if not dry_run:
        address.check_key()
    with Session.open(session, read_only=dry_run) as opened:
        view = opened.view
        plan = make_plan(view, name or model, limit=limit, examples=examples, max_chars=max_chars)
        if not len(plan.rows):
            say(f"{plan.voter} has been asked about every row; another --name would start anew.")
            return
        first = int(plan.rows[0])
        messages = plan.prompt.messages(view.rows([first])[first].cells)
        size = sum(len(message["content"]) for message in messages)
        say(wrapped_lines(_statement(plan, address, model, size), sys.stderr))
        if dry_run:
            show("\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages))
            say("Nothing was sent.")
        elif yes or not (sys.stdin and sys.stdin.isatty()) or typer.confirm("Send?", err=True):
            _run(Poll(view, opened.voting, plan, Server(address, model, max_tokens)), plan, jobs)
        else:
            say("Nothing was sent.")
            raise typer.Exit(1)


def _run(poll: Poll, plan: Plan, jobs: int) -> None:
    def report(tally: Tally) -> None:
        advance(tally.asked / len(plan.rows))
        if tally.abstained == tally.asked == _WARN_AFTER:
            say(f"Warning: no reply has named a class so far, such as {tally.unusable!r}.")

    try:
        with progress(f"Asking {plan.voter}") as advance:
            poll.run(jobs, report)
    finally:
        if poll.tally.asked:
            say(wrapped_lines(_summary(plan, poll.tally), sys.stderr))


def _statement(plan: Plan, address: Address, model: str, size: int) -> list[str]:
    from qbc_labeling.language_model.address import KEY_VARIABLE
    from qbc_storage.phrases import counted, short_list

    prompt, rows = plan.prompt, counted(len(plan.rows), "row")
    columns = short_list(prompt.sent_columns.values(), 30)
    key = f"the key in {KEY_VARIABLE}" if address.key else f"no key from {KEY_VARIABLE}"
    lines = [
        f"This will send {rows} to {model} at {address.host}, with {key}.",
        f"Columns sent: {columns}. A row is cut to {counted(prompt.max_chars, 'character')}.",
        f"Each row is one request, which also holds the {len(prompt.classes):,} classes, their "
        f"descriptions and {counted(len(prompt.examples), 'labelled example')}. "
        f"The first has {size:,} characters.",
    ]
    if plan.labelled:
        lines.append(
            f"Labelled rows, sent without their labels to judge the model: {plan.labelled:,}."
        )
    if plan.earlier:
        lines.append(f"Earlier runs asked about {counted(plan.earlier, 'row')}.")
    if not any(each.description for each in prompt.classes):
        lines.append("Note: no class has a description; write them under c in `qbc label`.")
    return lines


def _summary(plan: Plan, tally: Tally) -> list[str]:
    from qbc_storage.phrases import counted

    votes = counted(tally.asked - tally.abstained, "vote")
    lines = [
        f"Asked {plan.voter} about {counted(tally.asked, 'row')}: {votes}, "
        f"{counted(tally.abstained, 'abstention')}."
    ]
    if tally.unusable is not None:
        lines.append(f"An unusable reply: {tally.unusable!r}")
    if tally.cut:
        lines.append(f"{tally.cut:,} of the unusable replies ran out of tokens; see --max-tokens.")
    if tally.tokens_in or tally.tokens_out:
        lines.append(f"Tokens used: {tally.tokens_in:,} in, {tally.tokens_out:,} out.")
    if left := len(plan.rows) + plan.later - tally.asked:
        lines.append(f"Run the command again to go on, with {counted(left, 'row')} left.")
    return lines
