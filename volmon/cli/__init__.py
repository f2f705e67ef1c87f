"""The command line. Heavy imports happen inside the commands, so that --help answers at once."""

import io
import logging
import sys
from typing import Annotated

import typer

from volmon.cli import alerts, positions, prices
from volmon.cli.analyze import analyze
from volmon.cli.backtest import backtest
from volmon.cli.check import check
from volmon.cli.crises import crises
from volmon.cli.export import export
from volmon.cli.monitor import init, run, schedule, status
from volmon.cli.portfolio import portfolio
from volmon.cli.replay import demo, replay
from volmon.cli.stress import stress
from volmon.errors import InputError, VolmonError
from volmon.version import VERSION

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo,
    init,
    run,
    schedule,
    status,
    export,
    analyze,
    portfolio,
    stress,
    check,
    backtest,
    replay,
    crises,
):
    app.command()(command)
app.add_typer(alerts.app, name="alerts")
app.add_typer(prices.app, name="prices")
app.add_typer(positions.app, name="positions")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"volmon {VERSION}")
        raise typer.Exit


@app.callback()
def _volmon(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """A volatility monitor: forecasts, shock alerts and crisis backtests. Try `volmon demo`."""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S %z")
    logging.getLogger("volmon").setLevel(logging.INFO)
    try:
        app(arguments, prog_name="volmon")
    except VolmonError as error:
        typer.echo(f"volmon: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
