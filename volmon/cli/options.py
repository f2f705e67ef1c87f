"""The options that several commands share."""

from collections.abc import Callable
from datetime import date
from inspect import Parameter, Signature, signature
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
EarningsOption = Annotated[
    str | None, typer.Option(metavar="FILE", help="The dates of the source's own results.")
]
AnnouncementsOption = Annotated[
    list[str] | None, typer.Option(metavar="FILE", help="More dates, for all markets; repeatable.")
]

# How to read a source: each option's metavar and help.
_READING = {
    "symbol": ("NAME", "Which series, where a file holds several."),
    "column": ("NAME", "The column of closes, or of returns."),
    "date_column": ("NAME", "The column of dates."),
    "date_order": ("ORDER", "dmy, mdy or ymd, for 01/02/2024."),
    "time_zone": ("ZONE", "The exchange's, for times in UTC: Europe/Berlin."),
    "sheet": ("NAME", "The sheet of a workbook."),
    "returns": ("UNIT", "The values are returns: fraction, percent, log or log-percent."),
    "decimal": ("MARK", "point or comma, for 1.234 and 1,234."),
    "encoding": ("NAME", "The file's code page: cp932, gbk, cp1251."),
    "date_format": ("CODES", "The dates' strptime codes: %y%m%d."),
    "kind": ("KIND", "price, rate or volatility_index."),
}
CalendarOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="An exchange calendar, such as XNYS, to find gaps."),
]


def _reading_option(name: str) -> object:
    metavar, help_text = _READING[name]
    return typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=help_text)


EncodingOption = Annotated[str | None, _reading_option("encoding")]
SheetOption = Annotated[str | None, _reading_option("sheet")]


def reads_sources(command: Callable[..., None]) -> Callable[..., None]:
    """Declares the fields of `ReadOptions` as options, which the command takes as `**reading`."""
    *own, _ = signature(command).parameters.values()
    types = {name: Annotated[str | None, _reading_option(name)] for name in _READING}
    added = [Parameter(n, Parameter.KEYWORD_ONLY, default=None, annotation=types[n]) for n in types]
    vars(command)["__signature__"] = Signature([*own, *added])
    return command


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
