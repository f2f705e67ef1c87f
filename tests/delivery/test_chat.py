import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.drip import http_answer, serve_drip
from volmon.delivery import chat
from volmon.delivery.settings import ChatSettings
from volmon.report.email.notices import compose_test

MESSAGE = compose_test(["S&P 500"], datetime(2008, 9, 15, tzinfo=UTC))


@pytest.fixture
def send(monkeypatch):
    def send(address, message=MESSAGE):
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("CHAT", f"json://{address}/token")
        return chat.ChatChannel(ChatSettings.of(name="chat", url_env="CHAT")).send(message, [""])

    return send


@pytest.mark.parametrize("subject", ["Calm", "Shock: −4.75% " * 200], ids=["short", "long"])
@pytest.mark.parametrize(
    "brief", ["", " \n\n", "VaR 12.25%\n" * 900], ids=["none", "blank", "long"]
)
def test_any_stored_message_has_a_body_and_fits(send, web, subject, brief):
    assert send(web.address, replace(MESSAGE, subject=subject, brief=brief)) == {}

    posted = json.loads(web.bodies[0])
    assert posted["message"].strip()
    assert len(posted["title"]) <= 250
    assert len(f"{posted['title']}\r\n{posted['message']}") <= 1000
    shown = f"{posted['title']} {posted['message']}".replace("…", "").split()
    assert set(shown) <= set(f"{subject} {brief}".split())


def test_a_service_may_take_longer_than_apprises_own_limit(send, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.01)
    answer = http_answer(200)

    with serve_drip(answer[:-1], answer[-1:], pause=0.2) as port:
        assert send(f"127.0.0.1:{port}") == {}


def test_a_service_that_drips_its_answer_is_given_up_on(send, monkeypatch):
    monkeypatch.setattr(chat, "TIMEOUT_SECONDS", 0.2)

    with serve_drip(b"", http_answer(200, "x" * 500)) as port:
        (refusal,) = send(f"127.0.0.1:{port}").values()

    assert "did not answer" in refusal.reason
    assert refusal.channel_down
    assert not refusal.permanent
