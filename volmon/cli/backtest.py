"""`volmon backtest`: how volmon would have done, as a report."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volmon.cli import options
from volmon.cli.portfolio import CurrencyOption
from volmon.cli.terminal import console, finish

if TYPE_CHECKING:
    from volmon.workflows.backtesting.result import Backtest

_MOST_ROWS = 20


@options.reads_sources
def backtest(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Files, folders, URLs, symbols or samples. By default, all of --config.",
        ),
    ] = None,
    portfolio: Annotated[
        Path | None, typer.Option(metavar="POSITIONS", help="A positions file to test as a whole.")
    ] = None,
    currency: CurrencyOption = None,
    crisis: Annotated[
        str | None, typer.Option(metavar="NAME", help="Score only this; see `volmon crises`.")
    ] = None,
    start: Annotated[
        date | None, options.day_option("--from", "Score from here; learn from all before.")
    ] = None,
    end: Annotated[date | None, options.day_option("--to", "Score up to here.")] = None,
    history_from: Annotated[
        date | None, options.day_option("--history-from", "Drop earlier rows.")
    ] = None,
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", file_okay=False, writable=True, help="For report.html and results.json."
        ),
    ] = Path("volmon-backtest"),
    quick: Annotated[
        bool, typer.Option("--quick", help="Skip the GARCH fits and the simulations.")
    ] = False,
    emails_per_year: Annotated[
        float | None, typer.Option(metavar="N", help="Also test one budget for all the markets.")
    ] = None,
    exposure: options.ExposureOption = None,
    dv01: options.Dv01Option = None,
    lead: options.LeadOption = None,
    earnings: options.EarningsOption = None,
    announcements: options.AnnouncementsOption = None,
    model: options.ModelOption = None,
    discount: options.DiscountOption = None,
    region: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Whose famous events to score: us, uk, eu, jp or hk."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For its crises, events and model.")
    ] = None,
    calendar: options.CalendarOption = None,
    **reading: str | None,
) -> None:
    """Test volmon out of sample against GARCH and simpler peers, and write a report."""
    from rich.progress import MofNCompleteColumn, Progress

    from volmon.workflows.backtesting import request

    errors = console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Backtesting", total=None)
        result = request.backtest(
            sources or None,
            portfolio=portfolio,
            currency=currency,
            crisis=crisis,
            start=start,
            end=end,
            history_from=history_from,
            quick=quick,
            emails_per_year=emails_per_year,
            exposure=exposure,
            dv01=dv01,
            lead=lead,
            earnings=earnings,
            announcements=announcements,
            model=model,
            discount=discount,
            region=region,
            calendar=calendar,
            config=config,
            watched=() if config else options.watched_markets(None),
            progress=lambda done, total: bar.update(task, completed=done, total=total),
            **reading,
        )
        bar.update(task, description="Drawing the report")
        report = result.write(out)

    _print_summary(result, report)
    finish(f"{failure.source}: {failure.error}" for failure in result.failures)


def _print_summary(result: "Backtest", report: Path) -> None:
    from rich import box
    from rich.table import Column, Table

    from volmon import text
    from volmon.report.backtest.wording import TITLES

    numbers = ("Score", "Lead", "p", "> VaR", "Events")
    table = Table(
        Column("Market", overflow="fold"),
        "Best peer",
        *(Column(heading, justify="right", no_wrap=True) for heading in numbers),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for market in result.markets[:_MOST_ROWS]:
        advantage, detection = market.advantage_over(market.best_peer), market.detection
        caught, events = len(detection.rules["volmon"].caught), len(detection.events)
        table.add_row(
            text.one_line(market.market.name),
            TITLES[market.best_peer],
            text.number(market.volmon.log_score or 0, 4),
            text.signed(advantage.mean),
            text.NO_VALUE if advantage.p_value is None else text.p_value(advantage.p_value),
            text.percent(market.volmon.value_at_risk_99.rate, 2),
            f"{caught}/{events}" if events else text.NO_VALUE,
        )

    screen = console()
    screen.print(table)
    if len(result.markets) > _MOST_ROWS:
        screen.print(f"The report has {len(result.markets) - _MOST_ROWS:,} more.\n")
    notes = result.markets[0].notes if len(result.markets) == 1 else ()
    for paragraph in (*result.verdict.splitlines(), *notes):
        screen.print(paragraph, end="\n\n")
    screen.print(f"Report: {report}\nFigures: {report.with_name('results.json')}", soft_wrap=True)
