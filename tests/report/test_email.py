"""The email as its reader and their mail program meet it."""

import re
from dataclasses import replace
from datetime import date
from html.parser import HTMLParser

import pytest

from tests.support.prices import random_bars
from tests.support.views import monitor_view
from volmon.alerts.alert import Told
from volmon.alerts.judged import Judged
from volmon.alerts.untold import untold_facts
from volmon.analysis.across import across_markets
from volmon.market.identity import Market
from volmon.report.email.compose import compose
from volmon.sources.samples import read_sample

pytestmark = pytest.mark.usefixtures("undrawn")

URL = "https://intranet.example.com/volmon/?a=1&b=2"
SP500 = Market("^GSPC", "S&P 500", "XNYS", "us")


def message_of(view, since):
    facts = [
        fact
        for each in view.subjects
        for fact in untold_facts(each, each.analysis, Judged.starting(since), Told([]))
    ]
    facts.sort(key=lambda fact: (-fact.severity.rank, fact.is_past))
    return compose(facts, [], view, Told([]), URL, quoted={}, was_down=True), facts


def crash_week(count):
    """Every market has a shock on each of its last five days."""
    bars = random_bars(300)
    for days_left, factor in zip(range(5, 0, -1), (0.93, 0.9, 0.87, 0.85, 0.82), strict=True):
        bars.iloc[-days_left:] *= factor
        bars.iloc[-days_left, :2] /= factor
    view = monitor_view({SP500: bars})
    (one,) = view.markets
    markets = [replace(one, market=Market(f"M{n}", f"Acme Holdings {n}")) for n in range(count)]
    for market in markets:
        vars(market)["outlook"] = one.outlook  # the same for all, and the slow part
    across = across_markets({each.market: each.analysis for each in markets})
    return message_of(replace(view, markets=tuple(markets), across=across), bars.index[-6].date())


def visible(html):
    return re.sub(r"<[^>]*>", " ", html.partition("</head>")[2])


@pytest.fixture
def catch_up():
    view = monitor_view({SP500: read_sample("sample:sp500")["2006":"2008-10-02"]})
    return message_of(view, date(2008, 9, 12))[0], view["^GSPC"].outlook


def test_a_catch_up_says_so_and_shows_only_the_risk_now(catch_up):
    message, now = catch_up

    assert message.subject.startswith("Catch-up: ")
    for body in (message.text, visible(message.html), message.brief):
        (shown,) = set(re.findall(r"Next day: 99% VaR ([\d.]+)%", body))
        assert float(shown) == pytest.approx(100 * (1 - 2.718282**-now.value_at_risk_99), abs=0.05)
    assert len(re.findall("^- 2008-09-15: .*S&P 500 −4.7%", message.text, re.MULTILINE)) == 1
    assert "breached its VaR" not in message.text


def test_the_table_and_the_link_come_straight_after_the_first_alert(catch_up):
    html = catch_up[0].html

    parts = [
        "<h2",
        f'href="{URL.replace("&", "&amp;")}"',
        "Risk now",
        ">from ",
        "Day by day",
        "<img",
    ]

    assert [html.index(part) for part in parts] == sorted(html.index(part) for part in parts)


def test_thirty_markets_over_a_crash_week_stay_under_a_thousand_words():
    message, facts = crash_week(30)

    assert sum(fact.kind == "shock" for fact in facts) >= 120
    assert len(message.text.split()) < 1000
    assert len(visible(message.html).split()) < 1000
    assert len(message.subject) <= 120
    assert 0 < len(message.brief) < 1000 - len(message.subject)


def test_three_hundred_markets_stay_under_gmails_limit():
    message, _ = crash_week(300)

    assert len(message.html.encode()) < 100_000
    assert len(message.subject) <= 120
    assert 0 < len(message.brief) < 1000 - len(message.subject)


def test_each_phrase_of_a_subject_names_its_market_and_the_move_that_made_it():
    bars = {
        SP500: read_sample("sample:sp500")["2006":"2010-05-06"],
        Market("^IXIC", "Nasdaq"): read_sample("sample:nasdaq")["2006":"2010-05-06"],
    }

    subject = message_of(monitor_view(bars), date(2010, 5, 6))[0].subject

    assert "S&P 500 −8.6% within the day" in subject
    assert "also Nasdaq −9.0% within the day" in subject


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.found = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        rules = (rule.split(":") for rule in attributes.get("style", "").split(";") if rule)
        self.found.append((tag, attributes, dict(rules)))


# From caniemail.com's tables for Gmail and for Outlook on Windows, the web and phones.
TAGS = "html head meta title style body table tr td th h2 h3 p b span a br img"
ANYWHERE = "color background-color font-family font-size line-height"
ONLY_ON = {
    "margin": "body h2 h3 p",
    "padding": "td th",
    "border-left": "td",
    "border-bottom": "td th",
    "max-width": "table",
}
HARMLESS_IF_IGNORED = "white-space word-break width"


def test_the_html_uses_only_what_outlook_and_gmail_support(catch_up):
    for tag, attributes, style in Elements(catch_up[0].html).found:
        assert tag in TAGS.split()
        for name, value in style.items():
            allowed = name in f"{ANYWHERE} {HARMLESS_IF_IGNORED}".split()
            assert allowed or tag in ONLY_ON[name].split()
            assert not re.search(r"rem|auto|var\(|-\d", value)
        if tag == "img":  # Outlook sizes a picture by this alone
            assert attributes["width"].isdigit()


def luminance(colour):
    red, green, blue = (int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5))
    linear = [((part + 0.055) / 1.055) ** 2.4 for part in (red, green, blue)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def contrast(one, other):
    dark, light = sorted(map(luminance, (one, other)))
    return (light + 0.05) / (dark + 0.05)


def test_every_text_colour_is_readable_in_light_and_dark_mode(catch_up):
    html = catch_up[0].html
    dark = dict(re.findall(r"\.(\w+) \{ [\w-]+: (#\w+) !important", html))
    coloured = [each for each in Elements(html).found if "color" in each[2]]

    assert len(coloured) > 5
    for _, attributes, style in coloured:
        assert contrast(style["color"], "#ffffff") >= 4.5
        assert contrast(dark[attributes["class"].split()[-1]], dark["paper"]) >= 4.5
