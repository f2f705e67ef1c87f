import exchange_calendars
import pytest

from volmon.errors import InputError
from volmon.market import identity
from volmon.market.calendars import NEW_YORK_DAYS
from volmon.market.identity import Market, describe_market


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("^GSPC", ("S&P 500", "XNYS", "us", "New York")),
        ("sample:nasdaq", ("Nasdaq", "XNYS", "us", "New York")),
        ("^n225", ("Nikkei 225", "XTKS", "jp", "Tokyo")),
        ("VOD.L", ("VOD.L", "XLON", "uk", "London")),
        ("0700.HK", ("0700.HK", "XHKG", "hk", "Hong Kong")),
        ("BRK-B", ("BRK-B", "XNYS", "us", "New York")),
        ("SOL-USD", ("SOL-USD", "24/7", None, "SOL-USD")),
        ("GC=F", ("Gold", "US-DAYS", None, "Gold")),
        ("NG=F", ("NG=F", "US-DAYS", None, "NG=F")),
        ("^TNX", ("US 10-year yield", "US-DAYS", None, "US 10-year yield")),
        ("EURUSD=X", ("EURUSD=X", None, None, "EURUSD=X")),
        ("^UNKNOWN", ("^UNKNOWN", None, None, "^UNKNOWN")),
    ],
)
def test_a_yahoo_symbol_tells_its_name_calendar_and_region(symbol, expected):
    market = describe_market(symbol)

    assert (market.name, market.calendar, market.region, market.city) == expected


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("^FTSE", ("FTSE 100", "XLON", "uk", "London")),
        ("nikkei225", ("Nikkei 225", None, "jp", "Tokyo")),
        ("S&P_500", ("S&P 500", None, "us", "New York")),
        ("MINE", ("MINE", None, None, "MINE")),
    ],
)
def test_a_files_label_never_gets_a_calendar_by_guesswork(symbol, expected):
    market = describe_market(symbol, from_file=True)

    assert (market.name, market.calendar, market.region, market.city) == expected


def test_what_the_user_gives_comes_first():
    market = describe_market("^GSPC", name="Mine", calendar="lse", region="EU")

    assert market == Market("^GSPC", "Mine", "XLON", "eu")


def test_an_unknown_calendar_is_refused():
    with pytest.raises(InputError, match="XLON"):
        describe_market("MINE", calendar="XLOM")


def test_every_calendar_that_a_symbol_can_get_exists():
    named = {known.calendar for known in identity._KNOWN.values()} | set(identity._EXCHANGES)

    listed = exchange_calendars.get_calendar_names(include_aliases=False)
    assert named <= {*listed, NEW_YORK_DAYS}
