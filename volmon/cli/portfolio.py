"""`volmon portfolio`."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated, Any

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
ByOption = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Figures by a column, currency or type; repeatable."),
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
    by: ByOption = None,
    benchmark: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="For beta, tracking error and relative VaR."),
    ] = None,
    horizon: Annotated[
        int | None, typer.Option(metavar="DAYS", help="VaR and ES over so many business days.")
    ] = None,
    trade: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SYMBOL=VALUE", help="Risk and limits after SPY=+5000000; repeatable."
        ),
    ] = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
    config: options.ConfigOption = options.DEFAULT_CONFIG,
) -> None:
    """A portfolio's risk, or its daily table."""
    import pandas as pd

    from volmon.config import load_config
    from volmon.report.answers import unanswered
    from volmon.report.portfolio import caveats
    from volmon.report.portfolio_summary import portfolio_summary
    from volmon.report.tables import daily_csv
    from volmon.workflows.portfolios import asking, load_book
    from volmon.workflows.survey import preview

    questions: dict[str, Any] = {"by": by, "benchmark": benchmark, "horizon": horizon}
    has_config = not positions or config != options.DEFAULT_CONFIG or config.exists()
    settings, problems = load_config(config) if has_config else None, []
    if trade and output is Format.CSV:
        raise InputError("--trade goes with the table or JSON, and not with the daily table")
    if positions:
        questions |= {"currency": currency, "nav": nav, "sheet": sheet, "encoding": encoding}
        found = [load_book(positions, settings, as_of, trades=trade or (), **questions)]
    elif currency or nav or sheet or encoding:
        raise InputError("--currency, --nav, --sheet and --encoding go with a positions file")
    elif not (settings and settings.portfolios):
        raise InputError(
            "the config has no portfolios; add `portfolios:` to it, or name a positions file"
        )
    elif trade and len(settings.portfolios) > 1:
        raise InputError("the config has several portfolios; name the file of the one to trade")
    elif trade:
        (fund,) = asking(settings, questions).portfolios
        found = [load_book(fund, settings, as_of, trades=trade)]
    else:
        views = preview(asking(settings, questions), as_of).portfolios
        found = [view.book for view in views if view.book]
        problems = [f"{v.market.name} failed: {v.feed.detail}" for v in views if not v.book]
        problems += [lack for book in found for lack in unanswered(book)]
    if not found:
        finish(problems, status=2)

    is_many = bool(settings and not positions and len(settings.portfolios) > 1)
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
