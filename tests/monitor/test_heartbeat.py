import pytest

from tests.support.desk import sp500
from tests.support.drip import http_answer, serve_drip
from volmon.delivery import heartbeat

pytestmark = pytest.mark.usefixtures("undrawn")

CALM = "2008-08-15"


@pytest.fixture(autouse=True)
def _desk(desk, web, monkeypatch):
    desk.save(sp500())
    desk.configure(alerts={"heartbeat_url_env": "BEAT"})
    monkeypatch.setenv("BEAT", f"http://{web.address}/id?create=1")


def test_the_heartbeat_tells_success_from_failure(desk, web):
    desk.run(CALM)
    (desk.folder / "prices.csv").unlink()
    desk.run(CALM)
    desk.database.write_text("not a database, by a long way")
    desk.run(CALM)

    assert web.paths == ["/id?create=1", "/id/fail?create=1", "/id/fail?create=1"]


def test_a_test_pings_it(desk, web):
    result = desk.volmon("alerts", "test")

    assert (result.status, web.paths) == (0, ["/id?create=1"])
    assert "Pinged" in result.out


@pytest.mark.parametrize("answer", [http_answer(200, "OK (not found)"), http_answer(404)])
def test_a_mistyped_one_is_shown_until_it_is_mended(desk, monkeypatch, answer):
    with serve_drip(answer) as port, monkeypatch.context() as patch:
        patch.setenv("BEAT", f"http://127.0.0.1:{port}/secret-typo")
        results = [desk.volmon("alerts", "test"), desk.run(CALM)]
    results.append(desk.volmon("status", "--as-of", CALM))

    for result in results:
        assert result.status == 1
        assert "The heartbeat in BEAT" in result.out + result.err
        assert "secret" not in result.out + result.err
    desk.run(CALM)
    assert desk.volmon("status", "--as-of", CALM).status == 0


def test_one_that_drips_is_shown_but_does_not_fail_the_run(desk, monkeypatch):
    monkeypatch.setattr(heartbeat, "TIMEOUT_SECONDS", 0.2)

    with serve_drip(b"", http_answer(200, "OK")) as port:
        monkeypatch.setenv("BEAT", f"http://127.0.0.1:{port}/id")
        assert desk.run(CALM).status == 0

    assert "could not be reached" in desk.volmon("status", "--as-of", CALM).out
