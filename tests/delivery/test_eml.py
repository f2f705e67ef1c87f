from dataclasses import replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.header import decode_header, make_header

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.mail import parse_email
from volmon.delivery.eml import as_email
from volmon.report.email.notices import compose_test

MESSAGE = compose_test(["S&P 500"], datetime(2008, 9, 15, tzinfo=UTC))
WORDS = ["Shock:", "S&P", "−4.7%", "→", "日経平均", "Société", "a_b", "x" * 90, "=?utf-8?q?=0A?="]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=40).map(" ".join))
@example("Extreme shock: Nikkei 225 −11.4% on 2008-10-16, volatility 78% → 99%; also DAX −4.9%")
@example("plain " * 200 + "words")
def test_a_subject_reads_the_same_after_folding(subject):
    raw = as_email(replace(MESSAGE, subject=subject), None).as_bytes()

    assert parse_email(raw)["Subject"] == subject
    assert str(make_header(decode_header(message_from_bytes(raw)["Subject"]))) == subject
    assert raw.isascii()
    assert max(map(len, raw.split(b"\r\n"))) <= 998
    assert raw.count(b"\n") == raw.count(b"\r\n")
