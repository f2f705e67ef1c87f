"""`volmon stress`."""

from datetime import date
from enum import StrEnum
from typing import Annotated

import typer

from volmon.cli import options
from volmon.cli.portfolio import CurrencyOption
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
            help="A positions file, or with --exposure one source; else the config's positions.",
        ),
    ] = None,
    crisis: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this crisis; repeatable.")
    ] = None,
    move: Annotated[
        list[str] | None,
        typer.Option(metavar="SYMBOL=SIZE", help="^GSPC=-10% or ^TNX=+50bp; repeatable."),
    ] = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TABLE,
    exposure: Annotated[
        float | None, typer.Option(help="The one source's value, negative for a short.")
    ] = None,
    as_of: Annotated[date | None, options.day_option("--as-of", "Leave out later prices.")] = None,
    currency: CurrencyOption = None,
    sheet: options.SheetOption = None,
    encoding: options.EncodingOption = None,
    config: options.ConfigOption = options.DEFAULT_CONFIG,
) -> None:
    """Today's positions under past crises or chosen moves."""
    from volmon.config import load_config
    from volmon.report.stress import stress_summary
    from volmon.risk.scenarios import results_as_dict
    from volmon.workflows import stress as workflow

    problems: list[str] = []
    if positions:
        result = workflow.stress(
            positions if exposure is None else {positions: exposure},
            crises=crisis or (),
            moves=move or (),
            currency=currency,
            as_of=as_of,
            config=config if config != options.DEFAULT_CONFIG or config.exists() else None,
            sheet=sheet,
            encoding=encoding,
        )
        results = [result]
    elif currency or sheet or encoding or exposure is not None:
        raise InputError("--exposure, --currency, --sheet and --encoding go with a POSITIONS")
    else:
        settings = load_config(config)
        results, problems = workflow.stress_config(settings, crisis or (), move or (), as_of)

    if results and output is Format.JSON:
        print_json(results_as_dict(results))
    else:
        for result in results:
            console().print(stress_summary(result, in_detail=bool(crisis)))
    finish(problems, status=1 if results else 2)
