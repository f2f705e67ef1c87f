"""`volmon check`."""

from pathlib import Path
from typing import Annotated

import typer

from volmon.cli import options


def check(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A watched market, file, URL, Yahoo symbol or sample."
        ),
    ],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a watched market's options.")
    ] = None,
    symbol: options.SymbolOption = None,
    column: options.ColumnOption = None,
    date_column: options.DateColumnOption = None,
    date_order: options.DateOrderOption = None,
    time_zone: options.TimeZoneOption = None,
    sheet: options.SheetOption = None,
    returns: options.ReturnsOption = None,
    decimal: options.DecimalOption = None,
    encoding: options.EncodingOption = None,
    date_format: options.DateFormatOption = None,
    kind: options.KindOption = None,
    calendar: options.CalendarOption = None,
) -> None:
    """Show how a source is read, and every bar that is dropped or doubted."""
    from volmon.sources.options import ReadOptions
    from volmon.sources.watched import as_watched
    from volmon.workflows.check import describe_source
    from volmon.workflows.loading import load_series

    read_options = ReadOptions.of(**options.read_options(context))
    watched = as_watched(source, options.watched_markets(config), read_options, calendar)
    loaded = load_series(watched or source, read_options, calendar)
    typer.echo(describe_source(loaded, watched))
