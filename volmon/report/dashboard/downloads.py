"""A series' picture and CSV. A stamp beside them tells what they were made from."""

import zlib
from pathlib import Path

import pandas as pd

from volmon.analysis.daily import Analysis
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.output import file_stem, write_atomically
from volmon.report.bands import units_of
from volmon.report.charts import market_chart
from volmon.report.tables import daily_csv
from volmon.risk.instruments import Exposure
from volmon.risk.published import published_table
from volmon.version import VERSION


def write_downloads(
    market: Market, analysis: Analysis, exposure: Exposure, catalogue: Catalogue, folder: Path
) -> None:
    """Draws the picture only if it would differ, and formats only the days that the CSV lacks."""
    stem = file_stem(market.symbol)
    paths = folder / f"charts/{stem}.png", folder / f"data/{stem}.csv", folder / f".stamps/{stem}"
    old = picture, csv, stamp = tuple(map(_read, paths))
    table = published_table(analysis, exposure)
    rows, columns = _row_hashes(table), tuple(table.columns)

    drawn_from = rows, _row_hashes(analysis.moves.frame[["down", "up", "traded"]])
    about = market, catalogue.events, units_of(analysis).nav
    if _digest(picture, *drawn_from, about=about) not in stamp:
        picture = market_chart(market, analysis, catalogue)
    kept = csv.count(b"\n") - 1
    if _digest(csv, rows[:kept], about=columns) in stamp:
        csv += daily_csv(table.iloc[kept:]).partition("\n")[2].encode()
    else:
        csv = daily_csv(table).encode()
    stamp = _digest(picture, *drawn_from, about=about)
    stamp += _digest(csv, rows, about=columns)
    for path, before, after in zip(paths, old, (picture, csv, stamp), strict=True):
        if after != before:
            write_atomically(path, after)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


def _row_hashes(table: pd.DataFrame) -> memoryview:
    return pd.util.hash_pandas_object(table).to_numpy().data


def _digest(*parts: bytes | memoryview, about: object) -> bytes:
    """Of a file and its inputs together, so that one that was damaged or edited is made again."""
    checksum = zlib.crc32(repr((VERSION, about)).encode())
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return b"%08x\n" % checksum
