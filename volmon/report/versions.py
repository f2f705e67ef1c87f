"""A portfolio's stored positions, for a terminal."""

from collections.abc import Mapping, Sequence

from rich.table import Table

from volmon import text
from volmon.portfolios.positions import Portfolio
from volmon.portfolios.record.versions import Use, Version, in_use
from volmon.report.terminal import plain_table

_MOST_LINES = 30


def span_in_words(version: Version) -> str:
    until = f", through {version.until}" if version.until else ""
    return f"after the close of {version.since}{until}"


def amounts_table(in_use: Portfolio | None, held: Portfolio | None) -> Table:
    """The lines in use or, beside held positions, those that differ."""
    used, other = (_amounts(each) for each in (in_use, held))
    names = [name for name in used | other if not held or used.get(name) != other.get(name)]
    sides = [used, other] if held else [used]
    rows = [[name, *(side.get(name, text.NO_VALUE) for side in sides)] for name in names]
    if len(rows) > _MOST_LINES:
        rows[_MOST_LINES:] = [[f"{len(rows) - _MOST_LINES:,} more"]]
    return plain_table(["Position", "In use", "Held"][: 1 + len(sides)], rows, slice(1, None))


def version_table(log: Sequence[Version], positions: Mapping[str, Portfolio], most: int) -> Table:
    """The latest `most`, newest first, or all for 0."""
    standing = set(in_use(log))
    rows = [
        [
            str(number),
            f"{each.stored_at:%Y-%m-%d %H:%M}",
            "undone" if each.use.counts and each not in standing else each.use,
            "" if each.use in (Use.UNDO, Use.RESTORED) else span_in_words(each),
            text.count(len(positions[each.digest].positions), "line") if each.digest else "",
        ]
        for number, each in list(enumerate(log, 1))[-most:]
    ]
    return plain_table(["Version", "Stored (UTC)", "State", "Counts", "Positions"], reversed(rows))


def _amounts(portfolio: Portfolio | None) -> dict[str, str]:
    amounts: dict[str, list[str]] = {}
    for line in portfolio.positions if portfolio else ():
        form = "units" if line.quantity else "dv01" if line.is_dv01 else "value"
        amounts.setdefault(line.label, []).append(f"{line.quantity or line.value:,.12g} {form}")
    return {symbol: ", ".join(each) for symbol, each in amounts.items()}
