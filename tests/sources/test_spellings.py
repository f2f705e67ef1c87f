"""Dates and numbers, as countries and programs spell them."""

import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from tests.support.tables import BARS, CLOSES, assert_bars, read_text, written
from volmon.errors import InputError
from volmon.sources.options import ReadOptions
from volmon.workflows.loading import load_series


def dated(texts, closes=CLOSES):
    rows = (f"{text};{close}\n" for text, close in zip(texts, closes["close"], strict=True))
    return "Date;Close\n" + "".join(rows)


def priced(texts, separator=";"):
    rows = (f"{day:%Y-%m-%d}{separator}{t}\n" for day, t in zip(BARS.index, texts, strict=False))
    return f"Date{separator}Close\n" + "".join(rows)


def closes_on(days):
    return pd.DataFrame({"close": 100.5 + np.arange(len(days))}, index=days.rename("date"))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y/%m/%d", "%Y%m%d", "%Y%m%d.0", "%Y%m%d160000", "%Y%m%d 16:00:00", "%Y. %m. %d."),
        *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%y", "%m/%d/%y", "%y/%m/%d", "%Y年%m月%d日"),
        *("%d-%b-%y", "%y-%b-%d", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y", "%b %d '%y", "%Y-%b-%d"),
        *("%m/%d/%Y 4:00:00 PM", "%m/%d/%Y 12:00 AM", "%Y-%m-%dT16:00:00.000-05:00"),
        *("%d.%m.%Y 00:00:00.000 GMT+0200", "%Y-%m-%d 16:00 EST", "%d%b%Y:00:00:00", "'%Y-%m-%d"),
    ],
)
def test_dates_are_read_in_any_spelling(tmp_path, spelling):
    assert_bars(read_text(tmp_path, dated(BARS.index.strftime(spelling))), CLOSES)


@pytest.mark.parametrize(
    ("spelling", "months"),
    [
        ("{}. {} {}", "Jan Feb Mrz Apr Mai Juni Juli Aug Sept Okt Nov Dez"),
        ("mar. {} {} {}", "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc."),
        ("{} de {} de {}", "ene feb mar abr may jun jul ago sep oct nov dic"),
        ("{}/{}/{}", "jan fev mar abr mai jun jul ago set out nov dez"),
        ("{}-{}-{}", "gen feb mar apr mag giu lug ago set ott nov dic"),
        ("{} {} {}", "sty lut mar kwi maj cze lip sie wrz paź lis gru"),
        ("{} {} {}", "Oca Şub Mar Nis May Haz Tem Ağu Eyl Eki Kas Ara"),
        ("{} {} {} г.", "янв февр марта апр мая июня июля авг сент окт нояб дек"),
    ],
)
def test_months_are_named_in_many_languages(tmp_path, spelling, months):
    closes = closes_on(pd.bdate_range("2023-01-01", "2023-12-31"))
    texts = [spelling.format(d.day, months.split()[d.month - 1], d.year) for d in closes.index]

    assert_bars(read_text(tmp_path, dated(texts, closes)), closes)


@pytest.mark.parametrize("start", ["1950-01-02", "1969-12-15", "1999-12-13"])
@pytest.mark.parametrize(
    "spell",
    [
        lambda day: f"{day:%m/%d/%y}",
        lambda day: (day - pd.Timestamp("1899-12-30")).days,
        lambda day: int(day.timestamp()) + 14 * 3600,
        lambda day: int(day.timestamp()) * 1000,
    ],
)
def test_old_dates_keep_their_century(tmp_path, start, spell):
    closes = closes_on(pd.bdate_range(start, periods=1200))

    assert_bars(read_text(tmp_path, dated(map(spell, closes.index), closes)), closes)


@pytest.mark.parametrize(("order", "last"), [("dmy", "2024-02-05"), ("mdy", "2024-05-02")])
def test_the_order_of_day_and_month_is_never_guessed(tmp_path, order, last):
    text = "Date,Close\n01/02/2024,1.5\n02/02/2024,1.6\n05/02/2024,1.7\n"

    with pytest.raises(InputError, match="--date-order dmy or mdy"):
        read_text(tmp_path, text)
    assert read_text(tmp_path, text, date_order=order).bars.index[-1] == pd.Timestamp(last)


def test_a_date_order_that_does_not_fit_is_refused(tmp_path):
    with pytest.raises(InputError, match=r'"12/13/2023".*not a date \(day, month, year\)'):
        read_text(tmp_path, dated(BARS.index.strftime("%m/%d/%Y")), date_order="dmy")


@pytest.mark.parametrize(
    ("zone", "hour", "spell"),
    [
        ("Asia/Tokyo", 0, lambda at: at.isoformat()),
        ("Europe/London", 0, lambda at: f"{at:%Y-%m-%d %H:%M}"),
        ("Australia/Sydney", 10, lambda at: int(at.timestamp())),
    ],
)
def test_times_moved_to_utc_need_their_zone(tmp_path, zone, hour, spell):
    closes = closes_on(pd.bdate_range("2023-03-01", periods=60))
    instants = (closes.index + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
    text = dated(map(spell, instants), closes)

    with pytest.raises(InputError, match="--time-zone"):
        read_text(tmp_path, text)
    assert_bars(read_text(tmp_path, text, time_zone=zone), closes)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m-%dT00:00:00Z", "%Y-%m-%d 15:00"])
@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Tokyo"])
def test_a_time_zone_does_not_move_local_dates(tmp_path, spelling, zone):
    assert_bars(read_text(tmp_path, dated(BARS.index.strftime(spelling)), time_zone=zone), CLOSES)


@pytest.mark.parametrize(
    ("step", "spelling", "name"),
    [
        ("W", "%Y-%m-%d", "weekly"),
        ("MS", "%m/%d/%Y", "monthly"),
        ("MS", "%d/%m/%Y", "monthly"),
        ("MS", "%b %y", "monthly"),
        ("MS", "%Y-%m", "monthly"),
        ("MS", "%Y%m", "monthly"),
        ("h", "%Y-%m-%d %H:%M", "intraday"),
        ("4h", "%Y-%m-%d;%H:%M", "intraday"),
        ("12h", "%Y-%m-%dT%H:%M:00Z", "intraday"),
    ],
)
def test_rows_that_are_not_daily_are_refused_by_name(tmp_path, step, spelling, name):
    bars = random_bars(60).set_axis(pd.date_range("2019-01-06", periods=60, freq=step))
    header = "Date;Time;Close" if ";" in spelling else "Date;Close"
    (tmp_path / "p.csv").write_text(written(header, f"{{d:{spelling}}};{{c}}", bars))

    with pytest.raises(InputError, match=f"rows are {name}"):
        load_series(tmp_path / "p.csv", ReadOptions())


@pytest.mark.parametrize(
    "text",
    [
        *("1234567.5", "1234567,5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "12,34,567.50"),
        *("1\xa0234\u202f567,50", "1'234'567.5", "1’234’567.5", "1.2345675E+06", "1,2345675e6"),
        *("$1,234,567.50", "R$ 1.234.567,50", "1234567,5 €", "USD 1234567.5", '="1234567.5"'),
    ],
)
def test_numbers_are_read_in_any_spelling(tmp_path, text):
    assert read_text(tmp_path, priced([text] * 4)).bars["close"].tolist() == [1234567.5] * 4


@pytest.mark.parametrize("text", ["-37.63", "−37,63", "(37.63)", "-$37.63", "$-37.63", "37.63-"])
def test_a_negative_price_keeps_its_sign(tmp_path, text):
    assert read_text(tmp_path, priced(["18", text, "10"])).bars["close"].tolist() == [
        18,
        -37.63,
        10,
    ]


@pytest.mark.parametrize(
    ("texts", "separator", "closes"),
    [
        (["141.264", "141.5"], ";", [141.264, 141.5]),
        (["141.264", "99.999,5"], ";", [141264, 99999.5]),
        (["0,264", "1,001"], ";", [0.264, 1.001]),
        (["987", "1.012"], ";", [987, 1012]),
        (["1", "1.012"], ";", [1, 1.012]),
        (['"1,012"', "987"], ",", [1012, 987]),
        (["141.264", "141.301"], ",", [141.264, 141.301]),
    ],
)
def test_the_whole_column_settles_the_decimal_mark(tmp_path, texts, separator, closes):
    assert read_text(tmp_path, priced(texts, separator)).bars["close"].tolist() == closes


@pytest.mark.parametrize(
    ("other", "close"), [("8,51M", 141264), ("-1,54%", 141264), ("1.5", 141.264)]
)
def test_other_columns_settle_the_decimal_mark(tmp_path, other, close):
    text = written("Data,Último,Vol.", f'{{d:%d.%m.%Y}},"141.264","{other}"')

    assert set(read_text(tmp_path, text).bars["close"]) == {close}


@pytest.mark.parametrize(
    ("text", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_decimal_mark_that_nothing_shows_is_asked_for(tmp_path, text, point, comma):
    with pytest.raises(InputError, match=f'"{text}".*--decimal point or comma'):
        read_text(tmp_path, priced([text] * 4))
    for decimal, close in (("point", point), ("comma", comma)):
        assert set(read_text(tmp_path, priced([text] * 4), decimal=decimal).bars["close"]) == {
            close
        }


@pytest.mark.parametrize(
    ("unit", "texts"),
    [
        ("fraction", ["0.1", "-0.5", "0.2"]),
        ("percent", ["10", "-50", "20"]),
        ("percent", ["10%", "-50%", "+20%"]),
        ("fraction", ["10%", "-50%", "+20%"]),
        ("log", np.log([1.1, 0.5, 1.2])),
        ("log-percent", 100 * np.log([1.1, 0.5, 1.2])),
    ],
)
def test_returns_compound_from_the_weekday_before(tmp_path, unit, texts):
    bars = read_text(tmp_path, priced(texts), returns=unit).bars

    assert bars["close"].tolist() == pytest.approx([100, 110, 55, 66])
    assert bars.index[0] == pd.Timestamp("2023-12-01")


def test_the_column_of_returns_is_preferred_once_a_unit_is_given(tmp_path):
    text = written("Date,Price,Change %", "{d:%Y-%m-%d},{c},1%")

    assert read_text(tmp_path, text, returns="percent").bars["close"].iloc[2] == pytest.approx(
        102.01
    )


@pytest.mark.parametrize(
    ("texts", "unit", "cause"),
    [
        (["0.01", "-0.02", "-0.01", "0.03"], None, "returns, not prices"),
        (["1.5", "-2.5", "0.5"], "fraction", "2023-12-05 is a loss of 100% or more"),
        (BARS["close"], "fraction", "too large"),
    ],
)
def test_returns_and_prices_do_not_pass_for_each_other(tmp_path, texts, unit, cause):
    with pytest.raises(InputError, match=f"{cause}.*--returns"):
        read_text(tmp_path, priced(texts), returns=unit)
