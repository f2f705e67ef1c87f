"""Runs that skip what has not changed give what runs that never skip give."""

import random
import re
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest

from tests.support.desk import sp500
from volmon.alerts.message import Silence
from volmon.market.timetable import Moment
from volmon.store.state import open_store
from volmon.workflows.memo import recall_status
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live
from volmon.workflows.monitoring.rerun import Repeated
from volmon.workflows.status import read_status

STEPS = 13
DAY = "2008-09-12"
CALM = datetime(2008, 9, 12, 22, tzinfo=UTC)
MEMO = "state/cache/last-run"


def run(desk, now):
    return run_live(desk.config, Moment(now), live_prices(None, sleep=lambda _: None))


def settle(desk, now=CALM):
    assert any(isinstance(run(desk, now), Repeated) for _ in range(3))


def stored(desk):
    with closing(sqlite3.connect(desk.database)) as database:
        names = [name for (name,) in database.execute("SELECT tbl_name FROM sqlite_master")]
        return {n: Counter(database.execute(f"SELECT * FROM {n}")) for n in names}


def pages(desk):
    """But for when they were made. An email's parts have random boundaries."""
    when = rb'Made <time .*?</time>|data-made-at=".*?"'
    return {
        path: b"" if path.suffix == ".eml" else re.sub(when, b"", path.read_bytes())
        for path in (desk.folder / "output").rglob("*.*")
        if path.is_file() and path.suffix != ".js"
    }


class Life:
    """Some seeded days of a desk, with the Lehman shock in it."""

    def __init__(self, desk, yahoo, mail, seed, has_a_fund):
        self.desk, self.yahoo, self.mail, self.chance = desk, yahoo, mail, random.Random(seed)
        self.bars, self.has_a_fund = sp500()["2008":].copy(), has_a_fund
        self.is_late, self.shocks, self.value, self.announced = False, 3, 1e6, date(2008, 9, 17)
        for folder in ("state", "output"):
            shutil.rmtree(desk.folder / folder, ignore_errors=True)
        mail.refusals = {}
        mail.received.clear()
        self.now, self.last = CALM + timedelta(hours=67), DAY
        self.publish()

    def step(self, *, is_quiet):
        """Quiet steps let it settle, so that the next edit meets a run that could skip."""
        self.now += timedelta(minutes=5 if is_quiet else self.chance.choice([5, 60, 240, 720]))
        if not is_quiet and self.chance.random() < 0.6:
            self.edit(self.chance.randrange(9))
        self.publish()

    def publish(self):
        if not self.is_late:
            self.last = str((self.now - timedelta(hours=20)).date())
        self.yahoo.serve("^GSPC", self.bars[: self.last])
        self.desk.save(self.bars[: self.last] * 2)
        (self.desk.folder / "fund.csv").write_text(f"symbol,value\nOWN,{self.value}\n")
        (self.desk.folder / "dates.csv").write_text(f"date,name\n{self.announced},Vote\n")
        fund = {
            "portfolios": [{"name": "Fund", "file": "fund.csv"}],
            "limits": [{"for": "Fund", "value_at_risk_above": 45000}],
        }
        self.desk.configure(
            ["^GSPC", {"symbol": "OWN", "file": "prices.csv", "calendar": "XNYS"}],
            alerts={
                "email": self.mail.settings(),
                "digest": "daily",
                "shocks_per_year": self.shocks,
            },
            announcements=["dates.csv"],
            **(fund if self.has_a_fund else {}),
        )

    def edit(self, kind):
        if kind == 0:
            self.bars.loc[self.bars[: self.last].index[-1]] *= 0.97
        elif kind == 1:
            self.is_late = not self.is_late
        elif kind == 2:
            self.shocks += 1
        elif kind == 3:
            self.value *= 1.2
        elif kind == 4:
            with open_store(self.desk.config.state_dir) as store, store.transaction():
                store.silences.add(Silence("", self.now + timedelta(hours=2), ""), self.now)
        elif kind == 5:
            self.mail.refusals = {} if self.mail.refusals else {"*": "451 try later"}
        elif kind == 6:
            shutil.rmtree(self.desk.folder / "output/markets", ignore_errors=True)
        elif kind == 7:
            self.now -= timedelta(hours=3)
        elif kind == 8:
            self.announced += timedelta(days=1)


@pytest.mark.parametrize(("seed", "has_a_fund"), [(17, False), (21, True)])
def test_runs_that_skip_equal_runs_that_never_do(desk, yahoo, mail, monkeypatch, seed, has_a_fund):
    monkeypatch.setattr("volmon.report.dashboard.site._copy_plotly", lambda _: None)
    for module in ("charts", "dashboard.downloads"):
        monkeypatch.setattr(f"volmon.report.{module}.market_chart", lambda *_: b"chart")
    quick = Counter()

    def check_status(now):
        if shown := recall_status(desk.config_path, now, None):
            assert shown == read_status(desk.config, Moment(now)).shown
            quick["status"] += 1

    def live(*, skips):
        life = Life(desk, yahoo, mail, seed, has_a_fund)
        for step in range(STEPS):
            if not skips:
                (desk.folder / MEMO).unlink(missing_ok=True)
            yahoo.requests.clear()
            result = run(desk, life.now)
            quick["run"] += isinstance(result, Repeated)
            said = result.cells, result.unsent, result.notes, result.problems
            yield [said, len(yahoo.downloads()), mail.subjects, stored(desk), pages(desk)]
            life.step(is_quiet=step % 3 < 2)
            if skips:
                check_status(life.now)

    never = list(live(skips=False))
    for step, (seen, expected) in enumerate(zip(live(skips=True), never, strict=True)):
        assert seen == expected, step

    assert min(quick["run"], quick["status"]) >= 2
    assert desk.alerts("shock")


@pytest.fixture
def watched(desk):
    desk.save(sp500()["2008":DAY])
    desk.configure()
    return desk


@pytest.mark.parametrize("damage", [b"", b"\xff{", slice(200), (b"fresh", b"stale")], ids=str)
def test_a_damaged_memo_is_done_without(watched, damage):
    settle(watched)
    whole = (watched.folder / MEMO).read_bytes()
    if isinstance(damage, slice | tuple):
        damage = whole[damage] if isinstance(damage, slice) else whole.replace(*damage)
    (watched.folder / MEMO).write_bytes(damage)

    assert recall_status(watched.config_path, CALM, None) is None
    assert not isinstance(run(watched, CALM), Repeated)


def test_a_file_that_is_saved_during_a_run_is_read_by_the_next(watched, monkeypatch):
    settle(watched)
    (watched.folder / MEMO).unlink()
    revised = sp500()["2008":DAY]
    revised.loc[DAY] *= 0.9
    with monkeypatch.context() as patch:
        patch.setattr(
            "volmon.workflows.monitoring.run.draw", lambda *_: watched.save(revised) or ""
        )
        run(watched, CALM)

    run(watched, CALM)

    assert len(watched.alerts("shock")) == 1


def test_a_rerun_still_pings_the_heartbeat(watched, web, monkeypatch):
    monkeypatch.setenv("BEAT", f"http://{web.address}/id")
    watched.configure(alerts={"heartbeat_url_env": "BEAT"})
    settle(watched)
    web.paths.clear()

    assert isinstance(run(watched, CALM + timedelta(hours=1)), Repeated)
    assert web.paths == ["/id"]


def test_status_and_the_scheduler_import_no_numpy_and_status_writes_nothing(watched):
    watched.run(DAY)
    before = {path: path.stat().st_mtime_ns for path in watched.folder.rglob("*")}
    code = (
        "import sys; sys.modules['numpy'] = None; import volmon.workflows.daemon, volmon.cli; "
        f"volmon.cli.main(['status', '--as-of', '{DAY}'])"
    )

    shown = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")

    assert {path: path.stat().st_mtime_ns for path in watched.folder.rglob("*")} == before
    (watched.folder / MEMO).unlink()
    assert shown == watched.volmon("status", "--as-of", DAY).out


def test_a_rerun_imports_nothing_that_forecasts_or_draws(watched):
    watched.run(DAY)
    watched.run(DAY)
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['scipy.special', 'jinja2', 'joblib'])); "
        f"import volmon.cli; volmon.cli.main(['run', '--as-of', '{DAY}'])"
    )

    shown = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8")

    assert "No new alerts." in shown
