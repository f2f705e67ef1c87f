"""`volmon analyze`."""

import sys
from collections.abc import Iterator, Sequence
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from volmon.cli import options
from volmon.cli.terminal import console, finish, warn
from volmon.errors import InputError, VolmonError

if TYPE_CHECKING:
    from volmon.analysis.daily import Analysis
    from volmon.market.identity import Market
    from volmon.workflows.analyze import Render, Request

Output = TypeVar("Output")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


@options.reads_sources
def analyze(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="Files, folders, URLs, Yahoo symbols or samples."),
    ],
    model: options.ModelOption = None,
    discount: options.DiscountOption = None,
    lead: options.LeadOption = None,
    earnings: options.EarningsOption = None,
    announcements: options.AnnouncementsOption = None,
    output: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="A summary, or the daily table."),
    ] = Format.TABLE,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw a PNG.")] = None,
    as_of: Annotated[
        date | None, options.day_option("--as-of", "Stop at that day's close.")
    ] = None,
    exposure: options.ExposureOption = None,
    dv01: options.Dv01Option = None,
    level: Annotated[
        list[float] | None, typer.Option(help="A level of VaR and ES, such as 0.995; repeatable.")
    ] = None,
    shocks_per_year: Annotated[float, typer.Option(help="The alert budget.")] = 3,
    quick: Annotated[bool, typer.Option("--quick", help="Skip the simulations.")] = False,
    calendar: options.CalendarOption = None,
    **reading: str | None,
) -> None:
    """Analyse prices with no state: a summary, or the daily table."""
    from volmon.analysis.settings import ModelSettings
    from volmon.report.summary import summary
    from volmon.risk.losses import checked_levels
    from volmon.risk.outlook import LEVELS, outlook
    from volmon.risk.published import published_table
    from volmon.sources.options import ReadOptions
    from volmon.workflows.analyze import Request
    from volmon.workflows.loading import expand_sources

    settings, levels = ModelSettings.of(name=model, discount=discount), checked_levels(level or ())
    read_options = ReadOptions.of(**reading)
    expanded = expand_sources(sources)
    is_many = len(expanded) > 1
    if is_many and chart:
        raise InputError("--chart takes one source at a time")
    if chart and chart.suffix.lower() != ".png":
        raise InputError(f"--chart writes a PNG; name it {chart.stem}.png")
    request = Request(read_options, calendar, settings, shocks_per_year, as_of, exposure, dv01)
    request = request.announcing(announcements, earnings, len(expanded)).led_by(lead)
    if is_many:
        _analyze_many(expanded, request, output, levels, simulated=not quick)
        return

    done = request.analyze(expanded[0])
    if done.misfit:
        raise InputError(done.misfit)
    series, analysis = done.series, done.analysis
    if series.summary:
        warn([f"{series.summary}; `volmon check` lists them"])
    if series.notice:
        warn([f"{series.market.name}: {series.notice}"])
    if lead and analysis.lead_day is None:
        warn(["The next day's forecast uses this market's own history alone, not the lead's"])
    if chart:
        _draw(series.market, analysis, chart)
    if output is Format.TABLE:
        figures = outlook(analysis, done.exposure, levels or LEVELS)
        console().print(summary(series.market, figures, simulated=not quick))
    else:
        from volmon.report.tables import daily_csv, daily_json

        table = published_table(analysis, done.exposure, levels)
        sys.stdout.write((daily_csv if output is Format.CSV else daily_json)(table))


def _draw(market: "Market", analysis: "Analysis", path: Path) -> None:
    from volmon.market.catalogue import load_catalogue
    from volmon.output import write_atomically
    from volmon.report.charts import market_chart

    write_atomically(path, market_chart(market, analysis, load_catalogue()))


def _analyze_many(
    sources: list[str], request: "Request", output: Format, levels: Sequence[float], simulated: bool
) -> None:
    from volmon.report import many
    from volmon.report.terminal import overview
    from volmon.sources.choosing import source_label
    from volmon.workflows.analyze import analyze_many

    errors: dict[str, VolmonError] = {}
    parts = many.Parts(levels, simulated, request.exposures(sources))

    def outputs(render: "Render[Output]") -> Iterator[Output]:
        for outcome in analyze_many(sources, request, render):
            source = source_label(sources[outcome.position])
            if outcome.error:
                errors[source] = outcome.error
            elif outcome.result:
                warn([f"{source}: {outcome.result.note}"] if outcome.result.note else [])
                yield outcome.result.output

    if output is Format.CSV:
        sys.stdout.writelines(many.joined_csv(outputs(parts.csv)))
    elif output is Format.JSON:
        sys.stdout.writelines(many.joined_json(outputs(parts.json)))
    elif rows := list(outputs(parts.row)):
        console().print(overview(rows))
    all_bad = sum(isinstance(error, InputError) for error in errors.values()) == len(sources)
    finish((f"{source} failed: {error}" for source, error in errors.items()), 2 if all_bad else 1)
