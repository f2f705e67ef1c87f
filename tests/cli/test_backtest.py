import json
import re

import joblib
import pytest
import typer
from typer.testing import CliRunner

from tests.support.prices import random_bars
from volmon.cli.backtest import backtest
from volmon.cli.crises import crises
from volmon.version import VERSION

HOSTILE = "<b>[red]$x^$ & co"


def invoke(command, *arguments):
    app = typer.Typer()
    app.command()(command)
    with joblib.parallel_config(backend="sequential"):
        return CliRunner().invoke(app, [str(one) for one in arguments], catch_exceptions=False)


@pytest.fixture(scope="module")
def folder_run(tmp_path_factory):
    folder, out = tmp_path_factory.mktemp("prices"), tmp_path_factory.mktemp("out")
    random_bars(400, 1, start="2007-07-02").to_csv(folder / f"{HOSTILE}.csv")
    random_bars(400, 2, start="2007-07-02").to_csv(folder / "plain.csv")
    (folder / "empty.csv").write_text("date,close\n")
    options = ["--quick", "--crisis", "lehman", "--lead", folder / "plain.csv", "--out", out]
    return invoke(backtest, folder, *options, "--emails-per-year", 6), out


def test_a_bad_series_exits_1_after_the_rest_are_reported(folder_run):
    result, out = folder_run

    assert result.exit_code == 1
    assert "empty.csv" in result.stderr
    assert "plain" in result.stdout
    assert "empty.csv" in (out / "report.html").read_text()


def test_results_are_strict_json_with_version_settings_and_hash(folder_run):
    text = (folder_run[1] / "results.json").read_text()

    figures = json.loads(text, parse_constant=pytest.fail)

    assert figures["version"] == VERSION
    assert figures["settings"]["crisis"] == "lehman"
    assert figures["desk"]["budget"] == 6
    assert re.fullmatch("[0-9a-f]{64}", figures["data_sha256"])
    assert [market["symbol"] for market in figures["markets"]] == [HOSTILE, "plain"]


def test_the_report_opens_with_the_verdict_and_needs_no_other_file(folder_run):
    page = (folder_run[1] / "report.html").read_text()

    assert page.index("By log score, volmon") < page.index("<table>")
    assert page.count('<img src="data:image/png') >= 2 * 5
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert not re.search(r"\b(nan|inf)\b", re.sub(r'"data:[^"]*"', "", page))


def test_a_markets_name_stays_text_on_the_page_and_the_terminal(folder_run):
    result, out = folder_run

    assert HOSTILE in result.stdout
    assert HOSTILE not in (page := (out / "report.html").read_text())
    assert "&lt;b&gt;[red]$x^$ &amp; co" in page


def test_crises_lists_the_packaged_names_and_the_users_own(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "markets: [sample:sp500]\n"
        "crises: [{name: gilts, title: '[bold]Gilt crisis', start: 2022-09-23, end: 2022-10-21}]\n"
    )

    listing = invoke(crises, "--config", tmp_path / "config.yaml").stdout

    for expected in ("lehman", "flash-crash", "Brexit vote", "gilts", "[bold]Gilt crisis"):
        assert expected in listing
