"""`volmon check`."""

from pathlib import Path
from typing import Annotated

import typer

from volmon.cli import options
from volmon.cli.portfolio import CurrencyOption, NavOption
from volmon.cli.terminal import finish


@options.reads_sources
def check(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A watched market, file of prices or positions, URL, Yahoo symbol or sample.",
        ),
    ],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a watched market's options.")
    ] = None,
    calendar: options.CalendarOption = None,
    currency: CurrencyOption = None,
    nav: NavOption = None,
    **reading: str | None,
) -> None:
    """Show how prices or positions are read, and what is skipped, dropped or doubted."""
    from volmon.config import load_config
    from volmon.sources.options import ReadOptions
    from volmon.sources.positions import holds_a_book
    from volmon.sources.watched import as_watched
    from volmon.workflows.check import describe_source
    from volmon.workflows.loading import load_series

    read_options = ReadOptions.of(**reading)
    watched = as_watched(source, options.watched_markets(config), read_options, calendar)
    of_file = {"sheet": read_options.sheet, "encoding": read_options.encoding}
    is_prices = watched or read_options.symbol or read_options.column or read_options.returns
    if not is_prices and holds_a_book(Path(source), read_options.encoding):
        from volmon.workflows.check_positions import describe_positions

        has_config = config or options.DEFAULT_CONFIG.is_file()
        settings = load_config(config or options.DEFAULT_CONFIG) if has_config else None
        words, problems = describe_positions(
            Path(source), settings, currency=currency, nav=nav, **of_file
        )
        typer.echo(words)
        finish(problems, status=2)
        return
    loaded = load_series(watched or source, read_options, calendar)
    typer.echo(describe_source(loaded, watched))
