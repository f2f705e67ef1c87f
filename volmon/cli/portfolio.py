"""`volmon portfolio`."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from volmon.cli import options
from volmon.cli.analyze import Format
from volmon.cli.terminal import console, print_json, warn

PositionsArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[POSITIONS]", help="A positions file; else the config's portfolios."),
]
CurrencyOption = Annotated[
    str | None, typer.Option(metavar="CODE", help="The positions file's own currency: EUR.")
]


def portfolio(
    positions: PositionsArgument = None,
    as_of: Annotated[date | None, options.day_option("--as-of", "Leave out later prices.")] = None,
    output: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="csv is the daily table."),
    ] = Format.TABLE,
    currency: CurrencyOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
    config: options.ConfigOption = options.DEFAULT_CONFIG,
) -> None:
    """A portfolio's risk, or its daily table."""
    import pandas as pd

    from volmon.report.portfolio import caveats, portfolio_summary
    from volmon.report.tables import daily_csv
    from volmon.workflows.portfolios import load_books

    books = load_books(positions, config, as_of, currency=currency, sheet=sheet, encoding=encoding)
    if output is Format.TABLE:
        for book in books:
            console().print(portfolio_summary(book, book.outlook, book.change))
        return
    warn(f"{book.market.name}: {caveat}" for book in books for caveat in caveats(book))
    if output is Format.JSON:
        figures = [book.as_dict() for book in books]
        print_json(figures if len(books) > 1 else figures[0])
    else:
        named = [book.table.assign(portfolio=book.market.name) for book in books]
        sys.stdout.write(daily_csv(pd.concat(named) if len(books) > 1 else books[0].table))
