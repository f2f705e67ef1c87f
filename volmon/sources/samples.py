"""The two sample histories, 1999 to 2018, which come with the arch package."""

from dataclasses import dataclass
from datetime import date
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from volmon.errors import InputError
from volmon.prices.bars import adjust
from volmon.sources.source import Reading, Source, SourceProfile
from volmon.text import suggest

SAMPLES = ("sample:sp500", "sample:nasdaq")


@dataclass(frozen=True)
class SampleSource(Source):
    symbol: str

    profile = SourceProfile(rows_are_final=True)

    @property
    def label(self) -> str:
        return self.symbol

    def read(self, start: date | None = None) -> Reading:
        return Reading(read_sample(self.symbol), (("Format", "a sample from the arch package"),))


def is_sample(symbol: str) -> bool:
    """Whether a symbol asks for a sample, even one that does not exist."""
    return symbol.lower().startswith("sample:")


def read_sample(symbol: str) -> pd.DataFrame:
    """The raw bars of one of `SAMPLES`."""
    if symbol.lower() not in SAMPLES:
        raise InputError(f"there is no sample named {symbol[:60]!r}; {suggest(symbol, SAMPLES)}")
    name = symbol.lower().removeprefix("sample:")
    # Importing arch takes over a second; finding its folder does not.
    arch = find_spec("arch")
    if arch is None or arch.origin is None:
        raise InputError("the samples come with the arch package; run `pip install arch`")
    path = Path(arch.origin).parent / "data" / name / f"{name}.csv.gz"
    table = pd.read_csv(path, index_col="Date", parse_dates=True, date_format="%m/%d/%Y")
    table = table.rename(columns=str.lower).rename_axis("date")
    return adjust(table, table["adj close"])
