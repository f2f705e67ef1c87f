"""A market's keys in the config."""

from datetime import date

import pytest

from volmon.config import load_config
from volmon.errors import InputError

SECRET = "s3cret"


@pytest.fixture
def market(tmp_path):
    def load(line):
        (tmp_path / "config.yaml").write_text(f"markets:\n  - {line}\n")
        return load_config(tmp_path / "config.yaml").markets[0]

    return load


def test_splits_real_moves_and_ignored_days_are_read(market):
    keys = (
        "splits: {2019-07-15: 4, 2020-01-02: '1:3'}, real_moves: [2020-03-02], ignore: 2008-12-08"
    )

    acme = market(f"{{symbol: ACME, {keys}}}")

    expected = {date(2019, 7, 15): 4, date(2020, 1, 2): 1 / 3, date(2020, 3, 2): 1}
    assert (acme.known_splits, acme.ignore) == (expected, (date(2008, 12, 8),))


@pytest.mark.parametrize(
    "keys", ["exposure: -5", "kind: Rate, dv01: 5", "kind: volatility-index, exposure: -5"]
)
def test_a_short_and_a_bond_lose_on_a_rise(market, keys):
    assert market(f"{{symbol: MINE, {keys}}}").position.loses_on_rise


def test_a_fallback_may_be_bare_and_takes_its_markets_symbol_and_kind(market, tmp_path):
    def fallback(given):
        return market(f"{{symbol: BUND, kind: rate, fallback: {given}}}").fallback

    assert fallback("spare.csv").file == tmp_path / "spare.csv"
    assert fallback("^TNX").symbol == "^TNX"
    by_url = fallback("{url: 'https://example.com/a.csv', decimal: comma}")
    assert (by_url.symbol, by_url.kind, by_url.decimal) == ("BUND", "rate", "comma")


def test_a_bare_url_is_named_after_its_series(market):
    assert market(f"https://example.com/fredgraph.csv?id=SP500&key={SECRET}").symbol == "SP500"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("dv01: 5", "only applies to a rate; add kind: rate"),
        ("kind: rate, exposure: 5", "position is its dv01"),
        ("splits: {2019-07-15: 0}", "must be greater than 0"),
        ("splits: {July: 4}", "must be a date"),
        ("ignore: [08/12/2008]", r"ignore\[1\] must be a date"),
        ("encoding: gbk", "only applies to a file"),
        ("file: a.csv, url: 'https://example.com/a.csv'", "both file and url"),
        (f"file: 'https://example.com/a.csv?key={SECRET}'", "put it under url:"),
        (f"url: 'example.com/a.csv?key={SECRET}'", "starts with https://"),
        (f"url: 'ftp://me:{SECRET}@example.com/a.csv'", "starts with https://"),
        ("url: 'https://example.com/a.csv?key=$KEY'", r"written \$\{NAME\}"),
        ("fallback: {sheet: Prices}", "fallback must have a url, a file or another symbol"),
        ("fallback: {file: a.csv, fallback: b.csv}", "fallback.fallback is not a setting"),
    ],
)
def test_a_mistake_is_named_and_no_key_is_quoted(market, keys, words):
    with pytest.raises(InputError, match=words) as caught:
        market(f"{{symbol: MINE, {keys}}}")

    assert SECRET not in str(caught.value)
