"""`volmon prices ...`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from volmon.cli.options import DEFAULT_CONFIG, ConfigOption
from volmon.cli.terminal import console

if TYPE_CHECKING:
    from volmon.workflows.prices import PriceHistory

app = typer.Typer(
    help="Show, accept and undo stored prices.", no_args_is_help=True, rich_markup_mode=None
)

SymbolArgument = Annotated[str, typer.Argument(help="A watched market.")]


@app.command()
def show(
    symbol: SymbolArgument,
    config: ConfigOption = DEFAULT_CONFIG,
    limit: Annotated[int, typer.Option(min=0, help="How many revisions; 0 for all.")] = 20,
) -> None:
    """Show what is stored, from which source and when, and anything held."""
    from volmon.config import load_config
    from volmon.report.revisions import held_table, revision_table
    from volmon.report.wording.holds import explain
    from volmon.workflows.prices import read_history

    history = read_history(load_config(config), symbol)
    _print_series(history)
    settings, first = history.settings, history.prices.first
    if settings.ignore:
        typer.echo(f"Ignored: {', '.join(map(str, settings.ignore))}")
    if first.hold:
        reason = explain(first.hold, first.label, settings.symbol)
        typer.echo(f"\n{'New' if first.hold.stops else 'Some'} prices are held: {reason}.\n")
        console().print(held_table(history.prices.bars, history.held))
    if history.revisions:
        typer.echo()
        console().print(revision_table(history.revisions, limit))
        typer.echo("\n`volmon prices accept SYMBOL --revision N` brings any of them back.")


@app.command()
def accept(
    symbol: SymbolArgument,
    config: ConfigOption = DEFAULT_CONFIG,
    number: Annotated[
        int | None, typer.Option("--revision", help="Bring back this one, as `show` numbers it.")
    ] = None,
) -> None:
    """Take the held prices as right, or those of any revision."""
    from volmon.config import load_config
    from volmon.report.revisions import describe_change
    from volmon.workflows import prices

    revision, history = prices.accept(load_config(config), symbol, datetime.now(UTC), number)
    if not revision.change:
        typer.echo("Those prices are already in use.")
        return
    instead = ", in place of the stored series" if revision.change.replaces else ""
    typer.echo(f"Accepted{instead}: {describe_change(revision.change)}.")
    _print_series(history)
    typer.echo("The next run judges them. `volmon prices undo` takes this back.")


@app.command()
def undo(symbol: SymbolArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Go back one revision."""
    from volmon.config import load_config
    from volmon.report.revisions import describe_change
    from volmon.workflows import prices

    number, history = prices.undo(load_config(config), symbol, datetime.now(UTC))
    revision = history.revisions[number - 1]
    stored = f"{revision.stored_at:%Y-%m-%d %H:%M} UTC"
    typer.echo(f"Undid revision {number}, of {stored}: {describe_change(revision.change)}.")
    _print_series(history)
    typer.echo("Those prices stay held while the source sends them; `accept` brings them back.")


def _print_series(history: "PriceHistory") -> None:
    from volmon.prices.ledger.revisions import ignoring
    from volmon.report.revisions import describe_bars

    bars = ignoring(history.prices.bars, history.settings.ignore)
    typer.echo(f"In use for {history.settings.market.name}: {describe_bars(bars)}.")
