"""`volmon stress`."""

from datetime import date
from enum import StrEnum
from typing import Annotated

import typer

from volmon.cli import options
from volmon.cli.portfolio import ByOption, CurrencyOption, NavOption
from volmon.cli.terminal import console, finish, print_json
from volmon.errors import InputError


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def stress(
    positions: Annotated[
        str | None,
        typer.Argument(
            metavar="[POSITIONS]",
            help="A positions file, or one source with an amount; else the config's positions.",
        ),
    ] = None,
    crisis: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this crisis; repeatable.")
    ] = None,
    move: Annotated[
        list[str] | None,
        typer.Option(metavar="SYMBOL=SIZE", help="^GSPC=-10% or ^TNX=+50bp; repeatable."),
    ] = None,
    others: Annotated[
        str | None,
        typer.Option(metavar="implied|still", help="What the markets that are not moved do."),
    ] = None,
    scenario: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this saved one; repeatable.")
    ] = None,
    by: ByOption = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    exposure: Annotated[
        float | None, typer.Option(help="The one source's value, negative for a short.")
    ] = None,
    dv01: Annotated[
        float | None, typer.Option(help="For one rate, the loss from a rise of one basis point.")
    ] = None,
    as_of: Annotated[date | None, options.day_option("--as-of", "Leave out later prices.")] = None,
    currency: CurrencyOption = None,
    nav: NavOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
    config: options.ConfigOption = options.DEFAULT_CONFIG,
) -> None:
    """Today's positions under past crises or chosen moves."""
    from volmon.analysis.settings import DEFAULT_SHOCKS_PER_YEAR, ModelSettings
    from volmon.config import load_config
    from volmon.portfolios.stress.results import results_as_dict
    from volmon.report.stress import stress_summary
    from volmon.sources.options import ReadOptions
    from volmon.workflows.analyze import Request
    from volmon.workflows.portfolios import asking, statement_of
    from volmon.workflows.stress import Scenarios, stress_config, stress_source, stress_statement

    is_one_market = exposure is not None or dv01 is not None
    if not positions and (is_one_market or currency or nav or sheet or encoding):
        raise InputError(
            "--exposure, --dv01, --currency, --nav, --sheet and --encoding need POSITIONS"
        )
    has_config = not positions or config != options.DEFAULT_CONFIG or config.exists()
    settings = load_config(config) if has_config else None
    scenarios = Scenarios.of(settings, crisis or (), move or (), others, scenario or ())

    results, problems = [], list[str]()
    if positions and is_one_market:
        kind = None if dv01 is None else "rate"
        reading = ReadOptions.of(kind=kind, sheet=sheet, encoding=encoding)
        model = settings.model if settings else ModelSettings()
        request = Request(reading, None, model, DEFAULT_SHOCKS_PER_YEAR, as_of, exposure, dv01)
        results = [stress_source(positions, request, settings, scenarios)]
    elif positions:
        keys = {"currency": currency, "nav": nav, "sheet": sheet, "encoding": encoding, "by": by}
        statement = statement_of(positions, settings, keys)
        results = [stress_statement(statement, settings, scenarios, as_of)]
    elif settings:
        results, problems = stress_config(asking(settings, {"by": by}), scenarios, as_of)

    if results and output is Format.JSON:
        print_json(results_as_dict(results))
    else:
        for result in results:
            console().print(stress_summary(result, in_detail=bool(crisis)))
    finish(problems, status=1 if results else 2)
