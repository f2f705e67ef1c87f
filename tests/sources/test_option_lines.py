"""Options as brokers and spreadsheets write them."""

from datetime import date

import pytest

from volmon.errors import InputError
from volmon.sources.portfolios import PortfolioSettings
from volmon.sources.positions import read_positions

PUT = ("SPY", "put", 302.5, date(2020, 6, 19), -5)


def read(tmp_path, content):
    (tmp_path / "positions.csv").write_text(content)
    return read_positions(tmp_path / "positions.csv").positions[-1]


def terms(line):
    return line.symbol, line.type, line.strike, line.expiry, line.quantity


@pytest.mark.parametrize(
    ("symbol", "description"),
    [
        ("SPY200619P00302500", ""),
        ("SPY   200619P00302500", "SPY 19JUN20 302.5 P"),
        ("O:SPY200619P00302500", ""),
        (" -SPY200619P302.5", "SPY JUN 19 2020 $302.50 PUT"),
        (".SPY200619P302.5", ""),
        ("SPY_061920P302.5", ""),
        ("SPY 200619 P 302.50", ""),
        ("SPY 06/19/2020 302.50 P", "PUT SPDR S&P 500 $302.5 EXP 06/19/20"),
        ("SPY 19JUN20 302.5 P", ""),
        ("SPY Jun 19 '20 $302.50 Put", ""),
        ("SPY Jun19'20 302.5 PUT", ""),
        ("SPY Jun 19 2020 302.5 Put", ""),
        ("SPY 6/19/2020 Put $302.50", ""),
        ("SPY $302.50 Put 6/19/2020", ""),
        ("SPY US 06/19/20 P302.5 Equity", ""),
        ("SPY 100 (Weeklys) 19 JUN 20 302.5 PUT", ""),
        ("SPY 302.5 put 2020-06-19", ""),
        ("SPY", "PUT SPDR S&P 500 $302.5 EXP 06/19/20"),
        ("", "PUT (SPY) SPDR S&P500 ETF JUN 19 20 $302.5 (100 SHS)"),
        ("", "SPY 19JUN20 302.5 P"),
    ],
)
def test_the_terms_are_read_from_a_symbol_or_a_description(tmp_path, symbol, description):
    line = read(tmp_path, f"symbol,description,quantity\nA,,1\n{symbol},{description},-5")

    assert terms(line) == PUT


@pytest.mark.parametrize(
    "content",
    [
        "symbol,type,quantity,strike,expiry,implied_volatility\nSPY,put,-5,302.5,2020-06-19,18%",
        "symbol,put/call,quantity,strike,expiry,IV\nSPY,P,-5,302.5,20200619,0.18",
        "symbol,type,side,quantity,strike,expiry,Impl. Vol. %\nSPY,Put,short,5,302.5,6/19/20,18",
        "symbol;type;quantity;strike;expiry;iv\nSPY;Put option;-5;302,5;19.06.2020;18",
        "Symbol,UnderlyingSymbol,AssetClass,Put/Call,Quantity,Strike,Expiry,IV\n"
        "P SPY JUN 20 302.5,SPY,OPT,P,-5,302.5,20200619,18%",
    ],
)
def test_the_terms_are_read_from_columns(tmp_path, content):
    line = read(tmp_path, content)

    assert (terms(line), line.implied_volatility) == (PUT, pytest.approx(0.18))


def test_a_portfolio_in_the_config_holds_options():
    stated = {"type": "put", "strike": 302.5, "expiry": "2020-06-19", "implied_volatility": "18%"}
    positions = {"SPY": {"quantity": -5, **stated}, "SPY200619P00302500": {"quantity": -5}}

    lines = PortfolioSettings.of(name="Fund", positions=positions).read().positions

    assert [terms(line) for line in lines] == [PUT, PUT]


def test_an_option_on_a_future_is_not_on_the_share_with_its_root(tmp_path):
    line = read(tmp_path, "symbol,type,quantity,multiplier\nCL 17JUN20 60 P,FOP,1,1000")

    assert (line.symbol, line.multiplier) == ("CL=F", 1000)


def test_a_date_in_a_description_has_its_month_first(tmp_path):
    line = read(tmp_path, "symbol,quantity\nSPY 03/06/2020 300.00 C,1")

    assert (line.type, line.expiry) == ("call", date(2020, 3, 6))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("AAPL,APPLE JAN 16 2026 CALL,,5,,,", "a call, AAPL, with no strike;"),
        ("AAPL,,put,5,,,", "a put, AAPL, with no strike or expiry"),
        ("AAPL,,put,5,,200,", "with no expiry"),
        ("ES,,Futures Option,5,,,", "an option, ES, with no strike or expiry"),
        ("AAPL,,option,5,,200,2026-01-16", "with no type, call or put"),
        ("AAPL,,put,,500,200,2026-01-16", "no quantity"),
        ("AAPL,,put,5,,200,03/06/2020", "either of two days"),
        ("AAPL,,put,5,,200,Jun 20", "not a day"),
        ("AAPL260116P00200000,,call,5,,,", "its symbol says put"),
        ("AAPL260116P00200000,,,5,,,2026-02-20", "its symbol says 2026-01-16"),
    ],
)
def test_an_option_whose_terms_are_unsure_is_refused_by_its_line(tmp_path, line, words):
    with pytest.raises(InputError, match=f"line 3 .*{words}"):
        read(tmp_path, f"symbol,description,type,quantity,value,strike,expiry\nA,,,1,,,\n{line}")
