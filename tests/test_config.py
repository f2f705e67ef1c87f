"""config.yaml as people type it."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from volmon.config import MAX_CONFIG_BYTES, load_config
from volmon.errors import InputError

EMAIL = "markets: [A]\nalerts:\n  email:\n    host: mail.example.com\n    from: me@example.com\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "config.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_config(path)

    return load


def test_init_writes_the_shipped_config_and_never_overwrites(desk):
    assert desk.volmon("init").status == 0
    assert desk.config_path.read_text() == (Path(__file__).parents[1] / "config.yaml").read_text()
    symbols = [market.symbol for market in desk.config.markets]
    assert symbols == ["^GSPC", "^DJI", "^IXIC", "^FTSE", "^GDAXI", "^N225"]
    assert desk.config.lead == "^GSPC"

    desk.config_path.write_text("mine")
    assert desk.volmon("init").status == 2
    assert desk.config_path.read_text() == "mine"


def test_a_wrong_config_is_one_line_and_exits_2(desk):
    desk.config_path.write_text("markets: [A]\nalerts: {shocks_per_yaer: 3}")

    result = desk.volmon("run")

    assert result.status == 2
    assert result.err == (
        "volmon: config.yaml: alerts.shocks_per_yaer is not a setting; "
        "did you mean shocks_per_year or emails_per_year?\n"
    )


def test_symbols_stay_as_typed(load):
    config = load("markets: [ON, NO, 0700, 7203, 1.10, 1e3, {symbol: 000001.SS}]\nlead: 0700")

    symbols = [market.symbol for market in config.markets]
    assert symbols == ["ON", "NO", "0700", "7203", "1.10", "1e3", "000001.SS"]
    assert config.lead == "0700"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_encodings_and_line_ends_change_nothing(load, encoding, line_end):
    text = "markets:\n  - symbol: SMI\n    name: Zürich\n".replace("\n", line_end)

    assert load(text.encode(encoding)).markets[0].name == "Zürich"


@pytest.mark.parametrize(
    ("typed", "recipients"),
    [
        ("a@example.com", ("a@example.com",)),
        ("a@example.com; b@example.com", ("a@example.com", "b@example.com")),
        ("a@example.com, b@example.com, ", ("a@example.com", "b@example.com")),
        ("['a@example.com, b@example.com']", ("a@example.com", "b@example.com")),
        ("""'"Desk, The" <a@example.com>'""", ("a@example.com",)),
    ],
)
def test_recipients_are_read_from_a_line_or_a_list(load, typed, recipients):
    assert load(f"{EMAIL}    to: {typed}").alerts.email.recipients == recipients


@pytest.mark.parametrize(
    ("typed", "port", "transport"),
    [("", 587, "starttls"), ('port: "465"', 465, "tls"), ("security: TLS", 465, "tls")],
)
def test_port_and_security_imply_each_other(load, typed, port, transport):
    email = load(f"{EMAIL}    to: a@example.com\n    {typed}").alerts.email

    assert (email.server[1], email.transport) == (port, transport)


def test_paths_start_at_the_config(load, tmp_path):
    config = load("markets: [data/my prices.csv]\noutput_dir: ../site\nalerts:\nmodel: Laplace")

    assert config.markets[0].file == tmp_path / "data/my prices.csv"
    assert config.state_dir == tmp_path / "state"
    assert config.output_dir == tmp_path / "../site"
    assert config.model.name == "laplace"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "starting with markets:"),
        ("lead: A", "markets is required"),
        ("markets: []", "at least one market"),
        ("markets: [A]\nmarkets: [B]", "line 2 repeats the key 'markets'"),
        ("markets: [A, {symbol: a}]", "lists A twice"),
        ("markets: A, B", "must be one symbol"),
        ("markets:\n\t- A", "line 2 .* not tabs"),
        ("markets: [{symbol: A, exposure: 2,500}]", "line 1 has a number with commas"),
        ("markets: [{symbol: A, exposure: '2,500'}]", "exposure must be a plain number"),
        ("markets: [{symbol: A, exposure: 0}]", "exposure must not be 0"),
        ("markets: [{symbol: A, calendar: XNYZ}]", "did you mean .*XNYS"),
        ("markets: [{symbol: A, sheet: Prices}]", "only applies to a file"),
        ("markets: [^GSPC]\nlead: GSPC", r"did you mean \^GSPC"),
        ("markets: [A]\nstate_dir: ~nobody-here/state", "unknown user"),
        ("markets: [A]\nmodel: {name: normal, discount: 94}", "model.discount must be .* got 94"),
        ("markets: [A]\nmodel: {name: normal, discount: 0.5}", "at least 0.67"),
        ("markets: [A]\nalerts: {shocks_per_year: 0}", "shocks_per_year must be above 0"),
        ("markets: [A]\nalerts: {channels: {name: Email, url_env: X}}", "email is taken"),
        (f"{EMAIL}    to: desk", "must be an address"),
        (f"{EMAIL}    to: a@x.com b@x.com", "must be an address"),
        (f"{EMAIL}    to: a@x.com\n    username: me\n    security: none", "unencrypted"),
        ("markets: " + "[" * 5000, "not a YAML file"),
        ("#" * (MAX_CONFIG_BYTES + 1), "over the limit of 1 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_named(load, typed, message):
    with pytest.raises(InputError, match=f"config.yaml: .*{message}"):
        load(typed)


@pytest.mark.parametrize(
    "typed",
    [
        f"{EMAIL}    to: a@x.com\n    password: hunter2!",
        f"{EMAIL}    to: a@x.com\n    password_env: hunter2!",
        f"{EMAIL}    password: [hunter2!",
        "markets: [A]\nalerts: {channels: ['slack://hunter2']}",
        "markets: [A]\nalerts: {email: 'smtp://me:hunter2@example.com'}",
    ],
)
def test_a_secret_typed_into_the_config_is_not_echoed(load, typed):
    with pytest.raises(InputError) as refused:
        load(typed)

    assert "hunter2" not in str(refused.value)


KEYS = st.sampled_from(["markets", "symbol", "file", "lead", "model", "alerts", "email", "to"])
VALUES = st.recursive(
    st.text(max_size=8).map(repr),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(KEYS, inner).map(lambda pair: "{{{}: {}}}".format(*pair))
    ),
)


@given(st.binary(max_size=40) | st.tuples(KEYS, VALUES).map(lambda pair: ": ".join(pair).encode()))
def test_any_bytes_give_a_config_or_a_clear_error(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("config") / "config.yaml"
    path.write_bytes(content)

    try:
        outcome = bool(load_config(path).markets)
    except InputError as error:
        outcome = str(error).startswith(f"{path}: ")

    assert outcome
