"""Other files of the kinds that were reported: code pages, date formats, units and stated moves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.prices import random_bars
from tests.support.tables import BARS, CLOSES, assert_bars, read_text, written
from volmon.errors import InputError
from volmon.sources.files import FileSource, read_file
from volmon.sources.options import ReadOptions

OHLC = "{d:%Y-%m-%d},{o},{h},{l},{c}"
EVERY_DAY = CLOSES.set_axis(pd.date_range("2024-01-01", periods=len(BARS), name="date"))


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("日期,开盘,最高,最低,收盘", "gbk"),
        ("日期,開盤價,最高價,最低價,收盤價", "big5"),
        ("日付,始値,高値,安値,終値", "cp932"),
        ("Date,Open,High,Low,終値", "cp932"),
        ("日付,始値,高値,安値,終値", "euc_jp"),
        ("날짜,시가,고가,저가,종가", "cp949"),
        ("Дата,Открытие,Максимум,Минимум,Закрытие", "cp1251"),
        ("Tarih,Açılış,Yüksek,Düşük,Kapanış", "cp1254"),
    ],
)
@pytest.mark.parametrize("ending", ["", "\n"])  # an even length could pass for UTF-16
def test_another_code_page_is_asked_for_and_then_read(tmp_path, header, encoding, ending):
    data = (written(header, OHLC) + ending).encode(encoding)

    with pytest.raises(InputError, match="name its code page with --encoding"):
        read_text(tmp_path, data)
    assert_bars(read_file(tmp_path / "prices.csv", ReadOptions(encoding=encoding)), BARS)


def test_a_western_files_own_fault_is_not_blamed_on_its_encoding(tmp_path):
    with pytest.raises(InputError, match="several series"):
        read_text(tmp_path, written("Datum,Größe,Ação", "{d:%Y-%m-%d},{o},{c}"), "cp1252")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"encoding": "klingon"}, "encoding must be a code page"),
        ({"encoding": "zip"}, "encoding must be a code page"),
        ({"encoding": "ascii"}, "not ascii text"),
        ({"date_format": "yymmdd"}, "date_format must give year, month and day"),
        ({"date_format": "%Y-%M-%d"}, "date_format must give year, month and day"),
        ({"date_format": "%d%d"}, "date_format must give year, month and day"),
        ({"date_format": "%d.%m.%Y"}, "no cell is a date written as %d.%m.%Y"),
        ({"date_format": "%Y-%d-%m"}, 'line 9 .*"2023-12-13".* not a date'),
        ({"kind": "portfolio"}, "kind must be price, rate or volatility_index"),
        ({"kind": "rate", "returns": "percent"}, "returns cannot go with kind rate"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        volmon.read_prices(save(tmp_path, written("Date,Clôture", "{d:%Y-%m-%d},{c}")), **options)


def save(folder, text):
    (folder / "prices.csv").write_text(text, encoding="utf-8")
    return folder / "prices.csv"


@pytest.mark.parametrize("codes", ["%y%m%d", "%d%m%y", "%d%m%Y", "%m%d%Y", "%Y-%j", "D%Y%m%d"])
@pytest.mark.parametrize(
    ("header", "row"), [("Volume,Date,Close", "101112,{d:?},{c}"), ("", "{d:?};{c}")]
)
def test_date_format_reads_what_is_otherwise_refused(tmp_path, codes, header, row):
    text = written(header, row.replace("?", codes))

    assert_bars(read_text(tmp_path, text, date_format=codes), CLOSES)
    with pytest.raises(InputError, match="--date-format"):
        read_text(tmp_path, text)


def test_a_year_with_a_leading_zero_is_no_day_number_of_excels(tmp_path):
    closes = CLOSES.set_axis(pd.bdate_range("2008-09-01", periods=len(BARS), name="date"))
    text = closes.to_csv(date_format="%y%m%d")

    with pytest.raises(InputError, match="--date-format"):
        read_text(tmp_path, text)
    numbers = pd.read_csv(tmp_path / "prices.csv")  # which loses the zero, as Excel does
    numbers.to_excel(tmp_path / "prices.xlsx", index=False)
    for source in (tmp_path / "prices.csv", tmp_path / "prices.xlsx", numbers):
        assert list(volmon.read_prices(source, date_format="%y%m%d").index) == list(closes.index)


@pytest.mark.parametrize(
    "header",
    [
        "tradeDate,openPrice,highPrice,lowPrice,lastPrice",
        "TRADEDATE,OPENPRICE,HIGHESTPRICE,LOWESTPRICE,CLOSEPRICE",
        "timeOpen,priceOpen,priceHigh,priceLow,priceClose",
        "Date,OpeningPrice,DayHigh,DayLow,ClosingPrice",
    ],
)
def test_headings_without_spaces_are_read(tmp_path, header):
    assert_bars(read_text(tmp_path, written(header, OHLC)), BARS)


@pytest.mark.parametrize("switch", [3, 27])
@pytest.mark.parametrize(("before", "after"), [(10**3, 10**6), (1, 10**3), (10**9, 1)])
def test_unix_times_may_change_their_unit(tmp_path, switch, before, after):
    seconds = CLOSES.index.as_unit("s").asi8
    times = seconds * np.where(np.arange(len(seconds)) < switch, before, after)

    assert_bars(read_text(tmp_path, CLOSES.set_axis(times).to_csv(index_label="time")), CLOSES)


def test_milliseconds_through_1970_keep_one_unit(tmp_path):
    closes = random_bars(600, start="1969-12-01")[["close"]].round(2)
    text = closes.set_axis(closes.index.as_unit("ms").asi8).to_csv(index_label="time")

    assert_bars(read_text(tmp_path, text), closes)


@pytest.mark.parametrize(
    ("header", "stamp", "days_back"),
    [
        ("snapped_at,price", "%Y-%m-%d 00:00:00 UTC", 1),
        ("timestamp,price", "%Y-%m-%dT00:00:00Z", 1),
        ("close_time,close", "%Y-%m-%d 00:00:00+00:00", 1),
        ("close_time,close", "%Y-%m-%d 23:59:59+00:00", 0),
        ("timestamp,close", "%Y-%m-%dT00:00:00Z", 0),
        ("Date,Price", "%Y-%m-%d 00:00:00+00:00", 0),
    ],
)
def test_only_a_snapshot_at_midnight_closes_the_day_before(tmp_path, header, stamp, days_back):
    text = header + "\n" + EVERY_DAY.to_csv(header=False, date_format=stamp)

    assert_bars(read_text(tmp_path, text), EVERY_DAY.shift(-days_back, freq="D"))


@pytest.mark.parametrize("infinity", [np.inf, -np.inf])
def test_an_infinite_close_in_a_dataframe_is_no_value(infinity):
    closes = CLOSES["close"].mask(CLOSES.index == "2023-12-12", infinity)

    assert volmon.read_prices(closes)["close"].isna().sum() == 1


def test_full_width_digits_are_digits(tmp_path):
    text = "date,close\n2024-01-16,1234.4\n2024-01-17,１，２３４．５\n"

    assert read_text(tmp_path, text).bars["close"].tolist() == [1234.4, 1234.5]


def test_a_letter_is_no_value_only_among_returns(tmp_path):
    text = "date,value\n2024-01-12,C\n2024-01-16,0.1\n2024-01-17,.B\n2024-01-18,0.1\n"

    closes = read_text(tmp_path, text, returns="fraction").bars["close"]

    assert closes.index[0] == pd.Timestamp("2024-01-12")  # not the holiday on the 15th
    assert closes.tolist() == pytest.approx([100, 110, np.nan, 121], nan_ok=True)
    with pytest.raises(InputError, match='"C" under "value" is not a number'):
        read_text(tmp_path, text)


@pytest.mark.parametrize("heading", ["10Y", "Yield (%)"])
def test_a_rate_around_zero_is_not_taken_for_returns(tmp_path, heading):
    rates = (CLOSES["close"] / 100 - 10.4).round(3).rename(heading)
    assert 0.3 < (rates < 0).mean() < 0.7

    with pytest.raises(InputError, match="--kind rate"):
        volmon.read_prices(save(tmp_path, rates.to_csv()))
    assert volmon.read_prices(tmp_path / "prices.csv", kind="rate")["close"].equals(rates)


class TestAStatedReturn:
    """The shares split two for one on row 20."""

    RETURNS = BARS["close"].pct_change()
    SPLIT = BARS.mul(np.where(np.arange(len(BARS)) < 20, 2, 1), axis="index")
    PREVIOUS = SPLIT["close"] / (1 + RETURNS)

    @pytest.mark.parametrize(
        ("heading", "values"),
        [
            ("Prev Close", PREVIOUS.round(2)),
            ("Change", (SPLIT["close"] - PREVIOUS).round(2)),
            ("Change", (100 * RETURNS).round(2)),
            ("Chg %", RETURNS.map("{:+.2%}".format)),
            ("RET", RETURNS.round(6)),
        ],
    )
    def test_is_taken_in_whichever_unit_fits_the_closes(self, tmp_path, heading, values):
        text = self.SPLIT.assign(**{heading: values})[::-1].to_csv()

        stated = read_text(tmp_path, text).bars["stated_return"]

        np.testing.assert_allclose(stated, np.log1p(self.RETURNS), atol=6e-5)
        assert list(volmon.read_prices(tmp_path / "prices.csv")) == list(BARS)

    @pytest.mark.parametrize(
        "others",
        [
            {"Change": SPLIT["close"] - SPLIT["open"]},
            {"Change": RETURNS.shift()},
            {"Change": RETURNS, "Adj Close": BARS["close"]},
        ],
        ids=["since the open", "of something else", "beside an adjusted close"],
    )
    def test_is_not_taken_from_another_change(self, tmp_path, others):
        assert "stated_return" not in read_text(tmp_path, self.SPLIT.assign(**others).to_csv()).bars


def test_an_old_workbook_is_read_past_its_hidden_sheet_and_titles():
    reading = read_file(Path(__file__).with_name("old-workbook.xls"), ReadOptions())

    assert_bars(reading, BARS)
    assert reading.understood[0][1] == 'workbook, sheet "Prices"; the data start on row 5'


def test_a_missing_watched_file_is_not_mistaken_for_another_markets(tmp_path):
    for name in ("dax.csv", "cac.xlsx"):
        (tmp_path / name).touch()

    with pytest.raises(InputError, match="check the path"):
        FileSource(tmp_path / "mdax.csv", ReadOptions(), "MDAX").read()
    with pytest.raises(InputError, match=r"cac\.xlsx"):
        FileSource(tmp_path / "cac.xls", ReadOptions(), "CAC").read()
