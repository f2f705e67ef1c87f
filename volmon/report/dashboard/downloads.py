"""A market's picture and CSV, which are left alone while their inputs are unchanged."""

import hashlib
from pathlib import Path

from volmon.analysis.daily import MarketAnalysis
from volmon.market.bars import days_of
from volmon.market.catalogue import Catalogue
from volmon.market.identity import Market
from volmon.output import file_stem, write_atomically
from volmon.report.tables import daily_csv
from volmon.version import VERSION


def write_downloads(
    market: Market, analysis: MarketAnalysis, catalogue: Catalogue, output_dir: Path
) -> None:
    stem = file_stem(market.symbol)
    picture, table = output_dir / "charts" / f"{stem}.png", output_dir / "data" / f"{stem}.csv"
    stamp, inputs = output_dir / ".stamps" / stem, _fingerprint(market, analysis, catalogue)
    if all(map(Path.is_file, (picture, table, stamp))) and stamp.read_bytes() == inputs:
        return
    # Imported here, so that a run with nothing to draw does not load matplotlib.
    from volmon.report.charts import market_chart

    write_atomically(picture, market_chart(market, analysis, catalogue))
    write_atomically(table, daily_csv(analysis.table))
    write_atomically(stamp, inputs)  # last, since it vouches for the others


def _fingerprint(market: Market, analysis: MarketAnalysis, catalogue: Catalogue) -> bytes:
    digest = hashlib.sha256(repr((VERSION, market, catalogue.events)).encode())
    digest.update(days_of(analysis.table).tobytes())
    for frame in (analysis.bars.frame, analysis.table):
        digest.update(frame.select_dtypes("number").to_numpy(float).tobytes())
    for column in ("shock", "data_note"):
        digest.update("|".join(analysis.table[column].tolist()).encode())
    return digest.digest()
