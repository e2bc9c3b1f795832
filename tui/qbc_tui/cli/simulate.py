"""qbc simulate"""

from __future__ import annotations

import shutil
from math import isclose
from typing import TYPE_CHECKING, Annotated

import typer

from qbc_labeling.intake.import_options import ImportOptions
from qbc_tui.cli.arguments import AsJson, Force, Jobs, Scheduler, option
from qbc_tui.cli.import_options import FileArgument, import_options
from qbc_tui.output import progress, quoted, say, show, show_json

if TYPE_CHECKING:
    from qbc_labeling.simulation.results import Comparison, Simulation

_CHART_WIDTH, _CHART_HEIGHT = 100, 18
_OVERALL = {"accuracy": "Accuracy", "F1": "Micro F1"}
_BY_CLASS = {"accuracy": "balanced", "F1": "macro F1"}
_TRUTHS = {"guarantee": "truly right", "find": "truly found"}


@import_options()
def simulate(
    file: FileArgument,
    options: ImportOptions,
    budget: Annotated[
        int, option("--budget", "Labels in each run, audit items included.", "N")
    ] = 200,
    seeds: Annotated[
        int, option("--seeds", "Runs of each strategy, with a different split each.", "N")
    ] = 5,
    strategy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="logistic_disagreement (the default), ambiguity, vote_entropy, kl_divergence or "
            "js_divergence. Repeatable.",
        ),
    ] = None,
    random_order: Annotated[bool, typer.Option(help="Run random order beside it.")] = True,
    batch: Annotated[int, option("--batch", "Labels between rounds.", "N")] = 10,
    rows: Annotated[
        int | None,
        option("--rows", "Rows to sample. [default: 3000, or three times the budget]", "N"),
    ] = None,
    committee: Annotated[str, typer.Option(metavar="NAME", help="mixed or trees.")] = "mixed",
    prune: Annotated[bool, typer.Option(help="Prune the committee with EAP_Log.")] = True,
    session: Annotated[
        str | None, option("--session", "Save the first run, for `qbc report`.", "OUT")
    ] = None,
    force: Force = False,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Replay labeling against the labels in --label-column, beside random order."""
    from qbc_labeling.simulation import running
    from qbc_storage.location import locate

    with progress(f"Simulating {file.name}") as advance:
        result = running.simulate(
            file,
            budget=budget,
            seeds=seeds,
            strategy=strategy or (),
            random_order=random_order,
            batch=batch,
            rows=rows,
            committee=committee,
            prune=prune,
            session=session,
            force=force,
            jobs=jobs,
            scheduler=scheduler,
            progress=advance,
            **vars(options),
        )
    if as_json:
        show_json(result.to_json())
    elif result.finishes:
        show(_finishes(result))
    else:
        show("\n\n".join(filter(None, [_chart(result), _table(result), _verdicts(result)])))
    if session is not None and result.runs:
        say("Saved the first run. Its own accuracy figure is an estimate for the rest of its pool,")
        say("which is easier than the held-out rows, since the hard items have been labelled.")
    if session is not None:
        say(f"Next: qbc report {quoted(locate(session))}")


def _finishes(result: Simulation) -> str:
    from qbc_storage.phrases import counted, percent_down

    runs, lines = result.finishes, [f"seed  answers  guaranteed  {_TRUTHS[result.goal]:>11}"]
    for seed, _, answers, guaranteed, right in runs:
        shares = f"{percent_down(guaranteed):>10}  {percent_down(right):>11}"
        lines.append(f"{seed:4}  {answers:7,}  {shares}")
    mean = counted(round(sum(run.answers for run in runs) / len(runs)), "answer")
    return "\n".join(
        [*lines, f"\nOn {counted(runs[0].rows, 'row')}, the target took about {mean}."]
    )


def _chart(result: Simulation) -> str:
    from qbc_reporting.text_chart import Series, line_chart

    lines = [
        Series(name, result.labels, result.curves(name).mean(axis=0).tolist())
        for name in result.strategies
    ]
    width = min(shutil.get_terminal_size().columns, _CHART_WIDTH)
    seeds = f", mean of {len(result.seeds)} seeds" if result.seeds[1:] else ""
    chart = line_chart(lines, width, _CHART_HEIGHT, x_label="labels")
    return f"{_OVERALL[result.measure]} on held-out rows{seeds}\n{chart}"


def _table(result: Simulation) -> str:
    width, last = max(map(len, result.strategies)), f"at {result.labels[-1]:,} labels"
    lines = [f"{'':{width}}  curve score  {last}  {_BY_CLASS[result.measure]}"]
    for name in result.strategies:
        accuracy = result.curves(name)[:, -1].mean()
        balanced = result.curves(name, balanced=True)[:, -1].mean()
        lines.append(
            f"{name:{width}}  {result.curve_score(name):11.1%}  {accuracy:{len(last)}.1%}"
            f"  {balanced:8.1%}"
        )
    return "\n".join(lines)


def _verdicts(result: Simulation) -> str:
    return "\n".join(
        f"{_gain(name, found)}\n{_saving(found, result.labels[0])}"
        for name, found in result.comparisons().items()
    )


def _tied(found: Comparison) -> bool:
    return isclose(found.gain_low or 0, found.gain_high or 0, abs_tol=1e-9)


def _gain(name: str, found: Comparison) -> str:
    gain = f"{name} against random order: {100 * found.gain:+.1f} points of curve score"
    if found.gain_low is None or found.gain_high is None:
        return f"{gain}; one seed cannot tell that from chance."
    if _tied(found):
        return f"{gain}; every seed gave the same, so there is no interval."
    return f"{gain} (95% interval {100 * found.gain_low:+.1f} to {100 * found.gain_high:+.1f})."


def _saving(found: Comparison, first_round: int) -> str:
    if found.labels == found.random_labels == first_round:
        return "The curves are too short or too flat to count labels saved or lost."
    saved = found.labels_saved
    change = f"{'lost' if saved < 0 else 'saved'} {abs(saved):,} label{'s' * (abs(saved) != 1)}"
    sure = not _tied(found) and all(
        saved * (end or 0) > 0 for end in (found.gain_low, found.gain_high)
    )
    return (
        f"It {change}{'' if sure else ', which may be chance'}: on smoothed curves it reached "
        f"{found.target:.1%} with {found.labels:,}, and random order with {found.random_labels:,}."
    )
