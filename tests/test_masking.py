import html
import json
from base64 import b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from volmon.masking import masked

ESCAPES = [
    str.upper,
    repr,
    html.escape,
    quote,
    quote_plus,
    json.dumps,
    lambda text: json.dumps(text).replace("/", "\\/"),
    lambda text: "".join(f"\\u{ord(each):04x}" for each in text),
    lambda text: "".join(f"&#{ord(each)};" for each in text),
    lambda text: "".join(f"%{byte:02x}" for byte in text.encode()),
]


@settings(max_examples=200)
@given(
    st.text("jqz79/+=&<'\" é~", min_size=6, max_size=20),
    st.lists(st.sampled_from(ESCAPES[1:]), max_size=3),
)
def test_nothing_of_a_secret_is_left_under_any_layers_of_escapes(middle, escapes):
    reply = secret = f"j{middle}z"
    for escape in escapes:
        reply = escape(reply)

    before, after = masked(f"bad key: {reply} (401)", [secret]).split("***")

    # Only the quotes that the escapes put around it remain.
    assert before.startswith("bad key: ")
    assert after.endswith(" (401)")
    assert not set("jqz") & set((before + after).replace("quot", ""))


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_secret_that_is_cut_short_is_hidden(escape):
    assert "***" in masked(escape("ab/c+d=e"), ["ab/c+d=e/fgh"])


@pytest.mark.parametrize("user", ["me", "you", "them"])
def test_a_login_that_is_repeated_in_base64_is_hidden(user):
    login = b64encode(f"\0{user}\0correct-horse-9".encode()).decode()

    shown = masked(f"535 bad login {login}", ["correct-horse-9"])

    assert login[10:-2] not in shown
    assert len(shown) <= len("535 bad login ***") + 10


def test_other_words_are_left_as_they_are():
    reply = r"100% of R&amp;D's demos\n are at /a%20b; demo"

    assert masked(reply, ["demo", ""]) == reply.removesuffix("demo") + "***"
