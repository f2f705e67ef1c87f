"""`volmon portfolio`."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from volmon.cli import options
from volmon.cli.analyze import Format
from volmon.cli.terminal import console, finish, print_json, warn
from volmon.errors import InputError

PositionsArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[POSITIONS]", help="A positions file; else the config's portfolios."),
]
CurrencyOption = Annotated[
    str | None, typer.Option(metavar="CODE", help="The positions file's own currency: EUR.")
]
NavOption = Annotated[
    float | None, typer.Option(metavar="AMOUNT", help="The NAV, where the file does not give it.")
]


def portfolio(
    positions: PositionsArgument = None,
    as_of: Annotated[date | None, options.day_option("--as-of", "Leave out later prices.")] = None,
    output: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="csv is the daily table."),
    ] = Format.TABLE,
    currency: CurrencyOption = None,
    nav: NavOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
    config: options.ConfigOption = options.DEFAULT_CONFIG,
) -> None:
    """A portfolio's risk, or its daily table."""
    import pandas as pd

    from volmon.config import load_config
    from volmon.report.portfolio import caveats, portfolio_summary
    from volmon.report.tables import daily_csv

    problems = []
    if positions:
        from volmon.workflows.portfolios import load_book

        settings = (
            load_config(config) if config != options.DEFAULT_CONFIG or config.exists() else None
        )
        book = load_book(
            positions, settings, as_of, currency=currency, nav=nav, sheet=sheet, encoding=encoding
        )
        found = [book]
    else:
        from volmon.workflows.survey import preview

        if currency or nav or sheet or encoding:
            raise InputError("--currency, --nav, --sheet and --encoding go with a positions file")
        if not (settings := load_config(config)).portfolios:
            raise InputError(
                "the config has no portfolios; add `portfolios:` to it, or name a positions file"
            )
        views = preview(settings, as_of).portfolios
        found = [view.book for view in views if view.book]
        problems = [f"{v.market.name} failed: {v.feed.detail}" for v in views if not v.book]
    if not found:
        finish(problems, status=2)

    is_many = len(found) + len(problems) > 1
    if output is Format.TABLE:
        for each in found:
            console().print(portfolio_summary(each))
    elif output is Format.JSON:
        figures = [book.as_dict() for book in found]
        print_json(figures if is_many else figures[0])
    else:
        named = [book.table.assign(portfolio=book.market.name) for book in found]
        sys.stdout.write(daily_csv(pd.concat(named) if is_many else found[0].table))
    if output is not Format.TABLE:
        warn(f"{book.market.name}: {caveat}" for book in found for caveat in caveats(book))
    finish(problems, status=2)
