"""`volmon crises`: the names that --crisis takes, and the events that backtests score."""

from pathlib import Path
from typing import Annotated

import typer

from volmon.cli.terminal import console


def crises(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add this config's crises and events.")
    ] = None,
) -> None:
    """List the crises that backtest and replay know, and the famous events."""
    from rich import box
    from rich.table import Column, Table

    from volmon.config import load_config
    from volmon.market.catalogue import load_catalogue
    from volmon.text import one_line

    catalogue = load_config(config).catalogue if config else load_catalogue()
    events = Table("Date", "Event", "Regions", box=box.SIMPLE_HEAD, pad_edge=False)
    for event in catalogue.events:
        regions = one_line(" ".join(event.regions)) or "all"
        events.add_row(str(event.date), one_line(event.name), regions)
    name = Column("Crisis", no_wrap=True)
    windows = Table(name, "From", "To", "Title", box=box.SIMPLE_HEAD, pad_edge=False)
    for crisis in catalogue.crises:
        windows.add_row(
            one_line(crisis.name), str(crisis.start), str(crisis.end), one_line(crisis.title)
        )

    # The crises come last, where they stay on the screen.
    screen = console()
    screen.print(events, windows)
    screen.print("Try: volmon backtest sample:sp500 --crisis lehman")
