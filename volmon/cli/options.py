"""The options that several commands share."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from volmon.cli.terminal import warn
from volmon.errors import InputError

if TYPE_CHECKING:
    from volmon.sources.settings import MarketSettings

DEFAULT_CONFIG = Path("config.yaml")

ConfigOption = Annotated[Path, typer.Option("--config", metavar="FILE", help="The settings.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Everything, as JSON.")]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="adaptive, normal or laplace.")
]
DiscountOption = Annotated[
    float | None,
    typer.Option("--discount", metavar="D", help="The memory of normal or laplace: 0.94."),
]
ExposureOption = Annotated[
    float | None, typer.Option(help="A position's value, negative for a short.")
]
Dv01Option = Annotated[
    float | None, typer.Option(help="For a rate, the loss from a rise of one basis point.")
]
LeadOption = Annotated[
    str | None, typer.Option("--lead", metavar="SOURCE", help="The market that informs the others.")
]

# How to read a source. Commands declare these for typer, and collect them with `read_options`.
SymbolOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Which series, where a file holds several.")
]
ColumnOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column of closes, or of returns.")
]
DateColumnOption = Annotated[str | None, typer.Option(metavar="NAME", help="The column of dates.")]
DateOrderOption = Annotated[
    str | None, typer.Option(metavar="ORDER", help="dmy, mdy or ymd, for 01/02/2024.")
]
TimeZoneOption = Annotated[
    str | None,
    typer.Option(metavar="ZONE", help="The exchange's, for times in UTC: Europe/Berlin."),
]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")]
ReturnsOption = Annotated[
    str | None,
    typer.Option(
        metavar="UNIT", help="The values are returns: fraction, percent, log or log-percent."
    ),
]
DecimalOption = Annotated[
    str | None, typer.Option(metavar="MARK", help="point or comma, for 1.234 and 1,234.")
]
EncodingOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The file's code page: cp932, gbk, cp1251.")
]
DateFormatOption = Annotated[
    str | None, typer.Option(metavar="CODES", help="The dates' strptime codes: %y%m%d.")
]
KindOption = Annotated[
    str | None, typer.Option("--kind", metavar="KIND", help="price, rate or volatility_index.")
]
CalendarOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An exchange calendar, such as XNYS, to find gaps."),
]


def read_options(context: typer.Context) -> dict[str, str | None]:
    """The command's values for the fields of `ReadOptions`, by name."""
    from volmon.sources.options import ReadOptions

    return {name: context.params[name] for name in ReadOptions.model_fields}


def watched_markets(config: Path | None) -> "tuple[MarketSettings, ...]":
    """The markets of the named config or, for a command that needs none, of one that is here."""
    from volmon.config import load_config

    if config is None and not DEFAULT_CONFIG.is_file():
        return ()
    try:
        return load_config(config or DEFAULT_CONFIG).markets
    except InputError as error:
        if config:
            raise
        warn([f"No market's options are taken from {error}"])
        return ()


def day_option(flag: str, help_text: str) -> object:
    return typer.Option(flag, metavar="DATE", parser=_parse_day, help=help_text)


def _parse_day(typed: str) -> date:
    try:
        day = date.fromisoformat(typed)
    except ValueError:
        raise typer.BadParameter(f"write a date as 2008-09-15, not {typed!r}") from None
    if not 1800 <= day.year <= 2200:
        raise typer.BadParameter(f"check the year of {typed}")
    return day
