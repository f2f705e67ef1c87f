"""A user's folder: a config, price files, and the command line run on them."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.support.mail import parse_email
from volmon.cli import main
from volmon.config import load_config
from volmon.prices.bars import PRICE_COLUMNS
from volmon.sources.samples import read_sample
from volmon.store.state import open_snapshot


def sp500():
    """Three years up to the end of 2008."""
    return read_sample("sample:sp500")["2006":"2008"].copy()


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class Desk:
    folder: Path
    capsys: pytest.CaptureFixture

    @property
    def config_path(self):
        return self.folder / "config.yaml"

    @property
    def config(self):
        return load_config(self.config_path)

    @property
    def database(self):
        return self.folder / "state" / "volmon.sqlite"

    def configure(self, markets=None, **settings):
        markets = markets or [{"symbol": "^GSPC", "file": "prices.csv"}]
        self.config_path.write_text(yaml.safe_dump({"markets": markets, **settings}))

    def save(self, bars, name="prices.csv"):
        bars.to_csv(self.folder / name)

    def volmon(self, *arguments):
        self.capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Result(stopped.value.code, *self.capsys.readouterr())

    def run(self, day, *options):
        return self.volmon("run", "--as-of", day, *options)

    def records(self):
        """Oldest first."""
        with open_snapshot(self.folder / "state") as store:
            return store.outbox.records()[::-1]

    def alerts(self, kind=None):
        return [record.alert for record in self.records() if kind in (None, record.alert.kind)]

    def stored(self, symbol="^GSPC"):
        with open_snapshot(self.folder / "state") as store:
            bars = store.prices.bars(store.markets.record(symbol).symbol)
        return bars[PRICE_COLUMNS].dropna(subset="close")

    def emails(self, folder="output"):
        paths = sorted((self.folder / folder / "alerts").glob("*.eml"))
        return [parse_email(path.read_bytes()) for path in paths]
