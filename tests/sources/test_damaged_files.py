"""Rows that are not bars, files that are not prices, and the limits."""

import gzip

import pytest

from tests.support.tables import BARS, CLOSES, assert_bars, read_text, written
from volmon.errors import InputError
from volmon.sources.files import read_file
from volmon.sources.options import ReadOptions
from volmon.sources.tables import limits

PLAIN = written("Date,Open,High,Low,Close", "{d:%Y-%m-%d},{o:.2f},{h:.2f},{l:.2f},{c:.2f}")
LINES = PLAIN.splitlines()


def with_line(number, line, replacing=False):
    return "\n".join([*LINES[: number - 1], line, *LINES[number - (not replacing) :]]) + "\n"


@pytest.mark.parametrize("null", ["", ".", "null", "NaN", "#N/A N/A", "n/a", "-", "#VALUE!"])
def test_a_null_marker_is_a_missing_price(tmp_path, null):
    reading = read_text(tmp_path, with_line(7, "2023-12-09" + f",{null}" * 4))

    assert reading.bars.loc["2023-12-09"].isna().all()
    assert_bars(reading, BARS)


@pytest.mark.parametrize(
    ("number", "line"),
    [
        (2, "prices in euros"),
        (3, "a note"),
        (9, LINES[0]),
        (9, ",,,,"),
        (9, "2023-12-12,0.24 Dividend"),
        (32, "Average,1000.5,1000.5,1000.5,1000.5"),
        (
            32,
            "Source: an exchange, as of 2024-01-12, all rights reserved, and so on, and on, and on",
        ),
        pytest.param(32, "Terms of use, clause 1\n" * 200, id="long footer"),
        (32, '"A note\nof two lines"'),
    ],
)
def test_notes_and_footers_are_not_bars(tmp_path, number, line):
    assert_bars(read_text(tmp_path, with_line(number, line)), BARS)


def test_skipped_rows_are_listed_by_line(tmp_path):
    reading = read_text(tmp_path, PLAIN + "\n" + LINES[3] + "\nTotal,,,,5\n")

    assert_bars(reading, BARS)
    assert [(rows.reason, rows.numbers) for rows in reading.skipped] == [
        ("duplicate date", [4]),
        ("not dated", [34]),
    ]
    assert reading.summary == "1 line skipped (duplicate date)"


@pytest.mark.parametrize("number", [2, 3, 15, 31])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("2024-02-01,1.5,1.5,1.5,1O1.5", '"1O1.5" under "Close" is not a number'),
        ("2024-02-01,1.5,1.5K,1.5,1.5", '"1.5K" under "High" is not a number'),
        ("2024-02-01,1.5,1.5,1.5,12x", "not a number"),
        ('2024-02-01,1.5,1.5,1.5,"1,5"', "lacks the decimal point"),
        ("2024-02-30,1.5,1.5,1.5,1.5", '"2024-02-30" under "Date" is not a date'),
        ("2024-02-O1,1.5,1.5,1.5,1.5", "not a date"),
        ("2024-02-01,1.5,1.5,1.5,1,001.5", "6 cells where 5"),
    ],
)
def test_an_unreadable_bar_is_refused_by_line(tmp_path, number, line, cause):
    with pytest.raises(InputError, match=rf"line {number}\b.*{cause}"):
        read_text(tmp_path, with_line(number, line, replacing=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (with_line(9, ",1.5,1.5,1.5,1.5"), "line 9 has a price, but"),
        (with_line(9, "Date,Close,High,Low,Open"), "line 9 starts a second table"),
        (with_line(9, '2024-02-01,"1.5,1.5,1.5,1.5'), "line 9 opens a quotation mark"),
        (with_line(9, "2023-12-04,1.5,1.5,1.5,1.5"), "2023-12-04 appears twice.*line 2.*line 9"),
        (written("Date,Close", "{d:%Y-%m-%d},{c}").replace(".", ","), "3 cells where 2"),
        (written("Date,Close", "{d:%Y-%m-%d},{c}\n{d:%Y-%m-%d},{o}"), "mix several series"),
        (
            written("Date,Open,High,Low,Close,Volume", "{d:%Y-%m-%d},{o},{h},{l},{c},5")
            + "2024-01-15,1010.5,990.5,1000.5,5\n",
            "line 32 has 5 cells where 6",
        ),
    ],
    ids=range(7),
)
def test_rows_that_could_be_misread_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("header", "row", "bars"),
    [
        ("Date,Open,High,Low,Close", "{d:%Y-%m-%d},{o},{h},{l},{c}", BARS),
        ("Date,Open,High,Low,Close,Volume", "{d:%m/%d/%Y},{o},{h},{l},{c},123", BARS),
        ("Date,Close,Adj Close", "{d:%Y-%m-%d},{c},{c}", BARS),
        ("Date,Close", '"{d:%Y-%m-%d}","{c:,.2f}"', BARS + 1000),
        ("Date,Close", "{d:%Y-%m-%d},{c:.4f}", BARS / 777),
    ],
)
def test_a_file_cut_anywhere_in_its_last_line_has_no_false_crash(tmp_path, header, row, bars):
    text = written(header, row, bars).rstrip()

    for length in range(text.rindex("\n"), len(text) + 1):
        closes = read_text(tmp_path, text[:length]).bars["close"].dropna()

        assert len(closes) >= len(bars) - 1
        assert closes.to_numpy() == pytest.approx(bars["close"][closes.index], rel=0.006)


def test_a_cut_line_is_reported(tmp_path):
    assert "cut short" in read_text(tmp_path, PLAIN[:-5]).summary


@pytest.mark.parametrize("close", ["790.25", "790.5", "790"])
def test_a_real_crash_on_an_unterminated_last_line_is_kept(tmp_path, close):
    text = written("Date,Close", "{d:%Y-%m-%d},{c:.2f}") + f"2024-01-15,{close}"

    assert read_text(tmp_path, text).bars["close"].tolist() == [*CLOSES["close"], float(close)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"\xef\xbb\xbf \r\n\r\n", "it is empty"),
        (b'"Date,Close"\n"2024-01-02,1.5"\n', "all in one cell"),
        (b"No data", 'message, "No data"'),
        (b'{\n"Note": "25 requests a day"\n}', "JSON.*25 requests a day"),
        (b"Open,High,Low,Close\n1.5,2.5,1.5,2.5\n", "no column holds dates"),
        (b"Date,Close\n1,1.5\n2,1.5\n3,1.5\n", "no column holds dates"),
        (b"Date,Close\n2024-01-02,\n2024-01-03,.\n", "no prices"),
        (b"Date\n2024-01-02\n2024-01-03\n", "dates but no prices"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "damaged workbook"),
        (b"PK\x03\x04" + bytes(50), "damaged workbook"),
        (gzip.compress(PLAIN.encode(), mtime=0), "gzip"),
        (bytes(range(256)) * 3, "not text|binary"),
    ],
    ids=range(13),
)
def test_other_contents_are_named(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, data)


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "prices.csv").touch()

    with pytest.raises(InputError, match=r"no such file; did you mean prices\.csv"):
        read_file(tmp_path / "pirces.csv", ReadOptions())
    with pytest.raises(InputError, match="is a folder"):
        read_file(tmp_path, ReadOptions())


def test_a_file_over_the_size_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)

    with pytest.raises(InputError, match="limit of 200 MB"):
        read_file(tmp_path / "huge.csv", ReadOptions())


@pytest.mark.parametrize(
    ("extra", "limit"),
    [
        (lambda: "\n" * limits.MAX_ROWS, "5,000,000 rows"),
        (lambda: "2024-02-01" + ",1" * limits.MAX_COLUMNS, "16,384 columns"),
        (lambda: "2024-02-01" + ",1" * 16_000 + "\n" + "x\n" * 4_000, "50,000,000 cells"),
        (lambda: "x" * 200_000, "over 131,072 characters"),
    ],
)
def test_a_table_over_a_limit_is_refused(tmp_path, extra, limit):
    with pytest.raises(InputError, match=limit):
        read_text(tmp_path, PLAIN + extra())
