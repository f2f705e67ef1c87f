"""`volmon check`."""

from pathlib import Path
from typing import Annotated

import typer

from volmon.cli import options


@options.reads_sources
def check(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A watched market, file, URL, Yahoo symbol or sample."
        ),
    ],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a watched market's options.")
    ] = None,
    calendar: options.CalendarOption = None,
    **reading: str | None,
) -> None:
    """Show how a source is read, and every bar that is dropped or doubted."""
    from volmon.sources.options import ReadOptions
    from volmon.sources.watched import as_watched
    from volmon.workflows.check import describe_source
    from volmon.workflows.loading import load_series

    read_options = ReadOptions.of(**reading)
    watched = as_watched(source, options.watched_markets(config), read_options, calendar)
    loaded = load_series(watched or source, read_options, calendar)
    typer.echo(describe_source(loaded, watched))
