"""`demo` and `replay`: the real monitor on past days."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from volmon.cli.monitor import print_run
from volmon.cli.terminal import console, finish, warn

_MOST_LIMITS = 20


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("volmon-demo"),
    fund: Annotated[
        bool, typer.Option("--fund", help="Add a fund, with desks and a limit.")
    ] = False,
) -> None:
    """Run on the bundled samples, offline, as of the Lehman close."""
    from volmon.workflows import replay as past

    result = past.demo(out, with_fund=fund)
    print_run(result, out)
    finish(result.problems)


def replay(
    crisis: Annotated[str, typer.Option(metavar="NAME", help="One from `volmon crises`.")],
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your markets; otherwise the samples.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write; volmon-replay-NAME.")
    ] = None,
) -> None:
    """Write the emails that a crisis would have sent, and send none."""
    from rich.progress import track

    from volmon.config import load_config
    from volmon.report.timeline import left_out, limits_fired, outcome
    from volmon.workflows import replay as past

    settings = load_config(config) if config else past.sample_config()
    window = settings.catalogue.crisis(crisis)
    out = out or Path(re.sub(r"\W+", "-", f"volmon replay {window.name}"))
    progress = partial(track, description="Replaying", console=console(stderr=True), transient=True)
    result = past.replay(settings, window, out, progress)
    warn(left_out(result.replay))
    for email in result.replay.emails:
        typer.echo(f"{email.day}  {email.message.subject}")
    typer.echo(f"\n{window.title}. {outcome(result.replay, result.view)} Nothing was sent.")
    for sentence in limits_fired(result.replay, _MOST_LIMITS):
        typer.echo(sentence)
    if config is None:
        typer.echo("These are the samples. For your own markets, add --config config.yaml.")
    typer.echo(f"Timeline: {result.page}")
    finish(result.problems)
