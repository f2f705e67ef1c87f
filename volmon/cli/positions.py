"""`volmon positions ...`."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated

import typer

from volmon.cli.options import DEFAULT_CONFIG, ConfigOption, day_option
from volmon.cli.terminal import console

app = typer.Typer(
    help="Show and put right a portfolio's stored positions.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

NameArgument = Annotated[str, typer.Argument(help="A portfolio.")]
_NEXT = "The next run works out those days again. What was issued for them stays."


@app.command()
def show(
    name: NameArgument,
    config: ConfigOption = DEFAULT_CONFIG,
    limit: Annotated[int, typer.Option(min=0, help="How many versions; 0 for all.")] = 20,
) -> None:
    """Show the positions in use, any that are held, and from when each version counts."""
    from volmon.config import load_config
    from volmon.portfolios.record.versions import held_back
    from volmon.report.versions import amounts_table, span_in_words, version_table
    from volmon.workflows.positions import read_history

    history = read_history(load_config(config), name, limit)
    current, hold = history.current, next(reversed(held_back(history.log)), None)
    typer.echo(f"In use for {history.name}: {span_in_words(current) if current else 'none'}.")
    if hold:
        typer.echo(f"New positions are held: {hold.reason}. `accept` takes them as right.")
    used, held = (history.positions.get(each.digest) if each else None for each in (current, hold))
    for table in (amounts_table(used, held), version_table(history.log, history.positions, limit)):
        typer.echo()
        console().print(table)


@app.command()
def accept(name: NameArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Take the held positions as right."""
    from volmon.config import load_config
    from volmon.report.versions import span_in_words
    from volmon.workflows import positions

    version = positions.accept(load_config(config), name, datetime.now(UTC))
    typer.echo(f"Accepted, as held {span_in_words(version)}. {_NEXT}")


@app.command()
def undo(name: NameArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Go back one version."""
    from volmon.config import load_config
    from volmon.report.versions import span_in_words
    from volmon.workflows import positions

    version = positions.undo(load_config(config), name, datetime.now(UTC))
    typer.echo(f"Undid the positions held {span_in_words(version)}. {_NEXT}")


@app.command()
def amend(
    name: NameArgument,
    file: Annotated[Path, typer.Argument(help="A positions file.")],
    day: Annotated[date, day_option("--date", "They were held after this day's close.")],
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Say what was really held after a day's close."""
    from volmon.config import load_config
    from volmon.report.versions import span_in_words
    from volmon.workflows import positions

    version = positions.amend(load_config(config), name, file, day, datetime.now(UTC))
    typer.echo(f"Amended, as held {span_in_words(version)}. {_NEXT}")


@app.command()
def rename(old: NameArgument, new: NameArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Keep the record of a portfolio that has been renamed in the config."""
    from volmon.config import load_config
    from volmon.workflows import positions

    positions.rename(load_config(config), old, new)
    typer.echo(f"{new} now has the record of {old}.")
