"""Positions files as people save them."""

import openpyxl
import pandas as pd
import pytest

from volmon.errors import InputError
from volmon.sources.positions import frame_positions, read_positions

CLEAN = [("^GSPC", 5_000_000), ("DAX", -2_000_000.5)]


def read(tmp_path, content, **options):
    path = tmp_path / "positions.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_positions(path, **options)


def values(positions):
    return [(position.symbol, position.value) for position in positions]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "positions.xlsx")
    return tmp_path / "positions.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "symbol,value\n^GSPC,5000000\nDAX,-2000000.5",
        "\ufeffSymbol , Value\r\n ^GSPC , 5e6\r\n\r\nDAX,−2000000.50\r\n,\r\n",
        'symbol,value\n^GSPC,"$5,000,000.00"\nDAX,"(2,000,000.50)"\n',
        "sep=;\nTicker;Market value (EUR);Notiz\n^GSPC;5.000.000;Größe\nDAX;-2.000.000,5;\n".encode(
            "cp1252"
        ),
        "symbol\tvalue\n^GSPC\t5 000 000\nDAX\t2 000 000,50-\n".encode("utf-16"),
        "Fund, as of 2024-01-31\n\n,value,symbol\n0,5000000,^GSPC\n1,-2000000.5,DAX\n",
        "symbol,value\n# long\n^GSPC,5000000\nsymbol,value\nDAX,-2000000.5\nTotal,2999999.5\n",
        "symbol,side,value\n^GSPC,Long,5000000\nDAX,SHORT,2000000.5\n,,2999999.5\n",
        "symbol,quantity,value,hedged\n^GSPC,,5000000,\nDAX,N/A,-2000000.5\n",
    ],
)
def test_each_way_of_saving_gives_the_same_positions(tmp_path, content):
    assert values(read(tmp_path, content)) == CLEAN


def test_a_workbook_is_read_from_the_sheet_that_has_positions(tmp_path):
    rows = [["My fund"], [], ["symbol", "value"], *CLEAN]
    assert values(read_positions(workbook(tmp_path, notes=[["symbol"]], fund=rows))) == CLEAN

    path = workbook(tmp_path, old=[["symbol", "value"], ["A", 1]], fund=rows)
    assert values(read_positions(path, sheet="FUND")) == CLEAN
    with pytest.raises(InputError, match="several sheets hold positions: old, fund"):
        read_positions(path)


def test_a_frame_is_read_as_a_file_is():
    frame = pd.DataFrame(CLEAN, columns=["Symbol", "Value"])
    assert values(frame_positions(frame)) == CLEAN
    assert values(frame_positions(frame.set_index("Symbol"))) == CLEAN


def test_quantities_currencies_and_hedges_are_read(tmp_path):
    (share,) = read(tmp_path, "symbol,qty,ccy,hedged\nVOD.L,-1.125,GBp,Yes\n")

    assert (share.value, share.quantity, share.currency, share.hedged) == (0, -1.125, "GBp", True)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "no line holds the headings"),
        ("A,100\nB,200\n", "no line holds the headings"),
        ("symbol,value\n", "no positions"),
        ("symbol,value\nA,1\nB,lots\n", 'line 3 has the value "lots"'),
        ("symbol,value\nA,1.5m\n", "line 2 has the value"),
        ("symbol,value\nA,60%\n", "line 2 has the value"),
        ("symbol,value\nA,inf\n", "line 2 has no value"),
        ("symbol,value\nA,1e300\n", "line 2 has the value"),
        ("symbol,value\nA,\n", "line 2 has no value"),
        ("symbol,value\nA,#N/A\n", "line 2 has no value"),
        ("symbol,value\nA,1\n,5\n", "line 3 has no symbol"),
        ("symbol,value\nA,1,000,000\n", "line 2 has more cells"),
        ("symbol,value\nA,1000,5\n", "line 2 has more cells"),
        ("symbol,value,note\nA,1,000,\n", "line 2 has more cells"),
        ("symbol,value,\nA,1,000\n", "line 2 has more cells"),
        ("symbol;value\nA;5.000\n", "line 2 .* thousands or decimals"),
        ("symbol,value,quantity\nA,1,2\n", "line 2 has both"),
        ("symbol,value,exposure\nA,1,2\n", "line 1 has two columns of value"),
        ("symbol,value,curency\nA,1,EUR\n", "line 1 .* did you mean currency"),
        ("symbol,value,currency\nA,1,euros\n", "line 2 has a currency"),
        ("symbol,value,hedged\nA,1,50%\n", "line 2 .* write true or false"),
        ("symbol,value,side\nA,-1,long\n", "line 2 is long"),
        ("symbol,value\n" + "A,1\n" * 5001, "line 5002 is past the limit of 5,000"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_file_is_refused_by_its_name_and_line(tmp_path, content, complaint):
    with pytest.raises(InputError, match=f"positions.csv: .*{complaint}"):
        read(tmp_path, content)
