import pytest
from hypothesis import settings

from tests.support.desk import Desk
from tests.support.feeds import serve_feeds
from tests.support.mail import serve_mail, trust
from tests.support.web import serve_web
from tests.support.yahoo import serve_yahoo

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture
def desk(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Desk(tmp_path, capsys)


@pytest.fixture
def yahoo():
    with serve_yahoo() as stand_in:
        yield stand_in


@pytest.fixture
def feeds(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_feeds() as stand_in:
        yield stand_in


@pytest.fixture
def mail(tmp_path, monkeypatch):
    with serve_mail() as server:
        trust(server, tmp_path, monkeypatch)
        yield server


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serve_web() as server:
        yield server


@pytest.fixture
def undrawn(monkeypatch):
    """For tests of many runs, which would spend most of their time drawing."""
    monkeypatch.setattr("volmon.workflows.monitoring.run.write_dashboard", lambda *_: None)
    monkeypatch.setattr("volmon.report.charts.market_chart", lambda *_: b"chart")


@pytest.fixture
def no_announcements(monkeypatch):
    monkeypatch.setattr("volmon.market.announcements.schedule_on", lambda *_: ())
    monkeypatch.setattr("volmon.analysis.moves.schedule_on", lambda *_: ())
