import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of

WINDOW = {"name": "autumn", "start": "2008-09-10", "end": "2008-10-10"}


def test_replay_writes_what_daily_runs_send_and_touches_nothing_live(desk, mail, monkeypatch):
    monkeypatch.setattr("volmon.workflows.monitoring.run.write_dashboard", lambda *_: None)
    desk.save(sp500())
    markets = [{"symbol": "^GSPC", "file": "prices.csv"}, "sample:nasdaq"]
    desk.configure(markets, lead="^GSPC", crises=[WINDOW], alerts={"email": mail.settings()})

    result = desk.volmon("replay", "--crisis", "autumn", "--config", "config.yaml", "--out", "out")

    assert result.status == 0
    assert mail.received == []
    assert not desk.database.parent.exists()
    assert not (desk.folder / "output").exists()

    for day in pd.date_range(WINDOW["start"], WINDOW["end"]):
        desk.run(day.date())

    def contents(emails):
        return [(each["Subject"], words_of(each).partition("Written by")[0]) for each in emails]

    assert len(mail.received) >= 4
    assert contents(desk.emails("out")) == contents(mail.received)
    timeline = (desk.folder / "out/index.html").read_text()
    assert timeline.count("Read the email") == len(mail.received)
    assert "Lehman bankruptcy" in timeline


@pytest.mark.parametrize(
    ("crisis", "cause"), [("leman", "lehman"), ("covid", "1999-01-04 to 2018-12-31")]
)
def test_an_unknown_or_uncovered_crisis_is_refused(desk, crisis, cause):
    result = desk.volmon("replay", "--crisis", crisis)

    assert result.status == 2
    assert cause in result.err


def test_replay_refuses_the_live_output_folder(desk):
    desk.configure(["sample:sp500"])

    result = desk.volmon(
        "replay", "--crisis", "lehman", "--config", "config.yaml", "--out", "output"
    )

    assert result.status == 2
    assert not (desk.folder / "output").exists()


def test_the_demo_flags_lehman_and_can_be_run_again(desk):
    desk.volmon("demo", "--out", "demo")
    result = desk.volmon("demo", "--out", "demo")

    assert result.status == 0
    (email,) = desk.emails("demo")
    assert "Long-short −163,720 on 2008-09-15" in email["Subject"]
    assert "S&P 500 −4.7%" in email["Subject"]
    assert email["Subject"] in result.out
    assert "demo/index.html" in result.out
    assert len(list(desk.folder.glob("demo/charts/*.png"))) >= 2
