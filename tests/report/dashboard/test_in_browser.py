"""The pages in Chromium and Firefox, opened from disk at desktop and phone width."""

import html
import io
import re
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations, count

import pytest
from PIL import Image
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tests.support.books import book_of
from tests.support.browser import open_browser
from tests.support.prices import ending_in, random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.prices.feed import FeedState, FeedStatus
from volmon.report.canvas import Canvas
from volmon.report.dashboard.site import write_dashboard
from volmon.report.dashboard.standing import page_path
from volmon.report.templating import data_url, render
from volmon.view import PortfolioView

# On one worker, which starts each browser once.
pytestmark = pytest.mark.xdist_group("browser")

SP500 = "markets/_GSPC.html"
VISITS = count()
# For what does not depend on the width, or is hardest at this one.
on_a_phone = pytest.mark.parametrize("width", [360], ids=["phone"])
on_a_desktop = pytest.mark.parametrize("width", [1280], ids=["desktop"])


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request):
    with open_browser(request.param) as tab:
        yield tab


@pytest.fixture(params=[360, 1280], ids=["phone", "desktop"])
def width(request):
    return request.param


@pytest.fixture
def visit(tab, width, lehman_site):
    """Opens a page, and fails the test on a script error, a request or sideways scrolling.

    A page that is open already is only given a new address, since loading costs more than a test.
    """

    def open_page(name, first="", last=""):
        tab.driver.get(f"{(lehman_site / name).as_uri()}#from={first}&to={last}&{next(VISITS)}")
        tab.run("document.activeElement.blur()")
        return tab

    tab.resize(width)
    yield open_page
    assert tab.run("return window.problems") == []
    requests = tab.run("return performance.getEntriesByType('resource').map((one) => one.name)")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
    assert tab.run("return document.documentElement.scrollWidth <= innerWidth")
    assert not {"nan", "NaN", "null", "undefined"} & set(tab.text("main").split())


def shown_range(page, chart=0):
    script = "return [...document.querySelectorAll('.dates input')].map((one) => one.value)"
    return page.run(script)[2 * chart : 2 * chart + 2]


def drawn_ranges(page):
    """The first and last day of the first line of each panel that has one."""
    script = "return [...document.querySelectorAll('.plot')].map((plot) => plot.data[0].x)"
    return {(days[0][:10], days[-1][:10]) for days in page.run(script)[:2]}


def read_out(page, name):
    return next(one.removeprefix(f"{name} ") for one in page.texts(".legend div") if name in one)


def returns_panel(page):
    page.find(".frame")
    return page.boxes(".frame")[0]


def centre(box):
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_choosing_a_crisis_zooms_every_chart_and_the_address_keeps_it(visit):
    page = visit(SP500)
    assert shown_range(page) == ["2007-09-15", "2008-09-15"]

    Select(page.find(".controls select")).select_by_visible_text("September 11")

    assert shown_range(page) == shown_range(page, chart=1) == ["2001-09-04", "2001-11-30"]
    assert drawn_ranges(page) == {("2001-09-04", "2001-11-30")}
    page.wait_for(lambda: page.driver.current_url.endswith("#from=2001-09-04&to=2001-11-30"))
    assert "COVID-19" not in page.find(".controls select").text

    page = visit(SP500, "2000-03-10", "2002-10-09")
    assert Select(page.find(".controls select")).first_selected_option.text == "Dot-com bust"


@on_a_phone
def test_dragging_pinching_and_typed_dates_zoom(visit):
    def days_shown():
        first, last = map(date.fromisoformat, shown_range(page))
        return (last - first).days

    page = visit(SP500, "2000-01-01", "2007-12-31")
    panel = returns_panel(page)
    left, y, quarter = panel["x"] + 58, centre(panel)[1], (panel["width"] - 72) / 4

    page.drag("mouse", y, (left + quarter, left + 3 * quarter))
    assert days_shown() == pytest.approx(4 * 365, abs=25)
    assert shown_range(page)[0][:7] in ("2001-12", "2002-01")

    page.drag(
        "touch", y, *[(left + (2 + s / 2) * quarter, left + (2 + s) * quarter) for s in (-1, 1)]
    )
    assert days_shown() == pytest.approx(2 * 365, abs=40)

    page.type("input[name=from]", "03032004")
    assert shown_range(page)[0] == "2004-03-03"
    page.find("[data-months='3']").click()
    assert shown_range(page) == ["2008-06-15", "2008-09-15"]


@on_a_desktop
def test_typed_dates_are_shown_whatever_they_pass_through(visit):
    # The first passes beyond the last day, and the second before the other end.
    for order, shown in [
        (("from", "to"), ("2007-09-15", "2008-09-15")),
        (("to", "from"), ("2007-11-01", "2007-12-01")),
    ]:
        page = visit(SP500, *shown)

        for end in order:
            page.type(f"input[name={end}]", {"from": "09042007", "to": "12312007"}[end])

        assert shown_range(page) == shown_range(page, chart=1) == ["2007-09-04", "2007-12-31"]
        assert drawn_ranges(page) == {("2007-09-04", "2007-12-31")}


def test_the_pointer_reads_the_nearest_day_and_the_keys_go_on_from_it(visit):
    page = visit(SP500, "2008-09-05", "2008-09-15")
    panel = returns_panel(page)
    day_width = (panel["width"] - 72) / 10

    # On Saturday the 6th, then on Sunday the 7th.
    for days_in, nearest in ((1.3, "2008-09-05"), (1.7, "2008-09-08")):
        page.point(panel["x"] + 58 + days_in * day_width, panel["y"] + 20)
        assert page.text(".day") == nearest

    page.point(1, 1)
    page.find(".panels").send_keys(Keys.END, Keys.LEFT)
    assert page.text(".day") == "2008-09-12"
    assert (read_out(page, "Close"), read_out(page, "Return")) == ("1,251.70", "+0.21%")
    page.find(".panels").send_keys(Keys.HOME, Keys.LEFT)
    assert page.text(".day") == shown_range(page)[0] == "2008-09-04"


@on_a_desktop
def test_pointing_at_a_shock_reads_that_shock(visit, lehman_view):
    page = visit(SP500, "1999-01-04")
    returns_panel(page)
    script = """
        const frame = document.querySelector(".frame");
        const days = frame.firstChild.data.at(-1).x;
        const marks = [...frame.querySelectorAll(".scatterlayer .trace:last-child .point")];
        return marks.map((mark, n) => {
          const { x, y, width, height } = mark.getBoundingClientRect();
          const at = { clientX: x + width / 2, clientY: y + height / 2 };
          frame.dispatchEvent(new PointerEvent("pointermove", at));
          return [days[n].slice(0, 10), document.querySelector(".reading").innerText];
        });"""

    readings = dict(page.run(script))

    assert set(readings) == {str(shock.day) for shock in lehman_view["^GSPC"].analysis.shocks}
    assert all(re.match(f"{day} (Extreme s|S)hock: ", words) for day, words in readings.items())


@on_a_phone
def test_labels_keep_apart_and_to_their_side_of_zero(visit):
    for first in ("2008-06-16", "2003-01-02"):
        page = visit(SP500, first)

        labels, boxes = page.texts(".annotation-text"), page.boxes(".annotation-text")

        assert labels[0] == "Lehman bankruptcy −4.7%"
        zero = page.boxes(".zerolinelayer .yzl")[0]["y"]
        assert [box["y"] > zero for box in boxes] == ["−" in label for label in labels]
        for a, b in combinations(boxes, 2):
            beside = a["right"] <= b["left"] or b["right"] <= a["left"]
            assert beside or abs(a["y"] - b["y"]) > 12


@on_a_phone
def test_pages_and_charts_follow_the_readers_theme(visit):
    page = visit(SP500)
    script = """const style = (selector) => getComputedStyle(document.querySelector(selector));
        return [style("body").backgroundColor, style("h1").color, style(".annotation-text").fill]"""

    paper, *inks = (int(re.findall(r"\d+", colour)[1]) for colour in page.run(script))

    assert (paper < 50) == (page.driver.name == "firefox")
    assert all(abs(ink - paper) > 180 for ink in inks)


@on_a_phone
def test_the_overview_says_what_order_it_is_in(visit):
    page = visit("index.html")
    table = ".filter ~ .markets"
    worst_first = page.texts(f"{table} tbody th a")
    assert worst_first[:3] == ["Broken feed", "Late index", "S&P 500"]

    def click_volatility():
        page.find(f"{table} th:nth-child(4) button").click()
        cells = page.texts(f"{table} td[data-label=Volatility] > b")
        return [float(cell.rstrip("%")) for cell in cells]

    highest_first = click_volatility()
    assert highest_first == sorted(highest_first, reverse=True)
    assert page.text(".filter + .order") == "By Volatility, descending"
    assert click_volatility() == highest_first[::-1]
    click_volatility()
    assert page.texts(f"{table} tbody th a") == worst_first
    assert page.text(".filter + .order") == "Worst first"
    assert page.texts(".markets tbody th a")[:2] == ["Typo", "Fund"]
    assert "VaR 99% loss, next day" in page.text(f"{table} thead")


@on_a_phone
def test_the_filter_narrows_the_table_and_the_heat_strip(visit):
    page = visit("index.html")

    page.find(".filter input").send_keys("INDEX late")

    assert page.texts(".filter ~ .markets tbody th a") == ["Late index"]
    assert "Closed index" not in page.texts(".heat-row a")
    assert page.text(".filter output") == "1 of 6 markets match “INDEX late”"
    page.find(".filter input").send_keys(Keys.BACKSPACE * 10)
    assert len(page.texts(".filter ~ .markets tbody tr")) == 6


@pytest.fixture(scope="module")
def mixed_site(tmp_path_factory):
    """A crash, a holiday, a short beside longs of nearly its risk, a rate, and vast amounts."""
    bars = random_bars(301, seed=1)
    wild = bars**8 / bars["close"].iloc[0] ** 7
    markets = {
        Market("CRASH", "Crash"): ending_in(0.85, bars),
        Market("AWAY", "Away"): bars[:-1],
        Market("SHORT", "Short"): wild,
        Market("LONG", "Long"): wild**1.1,
        Market("RATE", "Rate", kind=SeriesKind.RATE): bars / bars["close"].iloc[0] * 30,
    }
    feeds = {"AWAY": FeedStatus(FeedState.HOLIDAY, "no session")}
    view = monitor_view(markets, feeds=feeds, exposures={"SHORT": -3e12})
    values = {"CRASH": 5e12, "AWAY": -2e12}
    book = book_of(values, {s: view[s].factor for s in values})
    late = FeedStatus(FeedState.LATE, "no trusted price for AWAY; any missing move is implied")
    fund = replace(PortfolioView.of(book), feed=late)
    folder = tmp_path_factory.mktemp("mixed")
    write_dashboard(replace(view, portfolios=(fund,), as_of=book.day), [], folder)
    return folder


def filtered_by(page, words):
    page.find(".filter input").send_keys(Keys.BACKSPACE * 20, words)
    return page.texts(".filter ~ .markets tbody th a")


@on_a_desktop
def test_the_filter_knows_each_state_by_all_its_names_and_outlasts_going_back(visit, mixed_site):
    page = visit(mixed_site / "index.html")

    assert filtered_by(page, "closed") == filtered_by(page, "holiday") == ["Away"]
    assert filtered_by(page, "extreme") == filtered_by(page, "shock") == ["Crash"]

    page.run("addEventListener('unload', () => {})")  # or the page might be kept whole
    page.driver.get("about:blank")
    page.driver.back()
    shown = {"shock": 1, "": 5}[page.find(".filter input").get_property("value")]
    assert len(page.texts(".filter ~ .markets tbody tr")) == shown
    filtered_by(page, "")


@on_a_desktop
def test_columns_sort_by_the_figures_shown_and_a_basis_point_is_no_per_cent(visit, mixed_site):
    page, table = visit(mixed_site / "index.html"), ".filter ~ .markets"

    for column in (6, 7, 3, 4):
        page.find(f"{table} th:nth-child({column}) button").click()
        cells = page.texts(f"{table} td:nth-child({column}) > b")
        shown = [amount(cell.rstrip("% bp")) / (100 if "bp" in cell else 1) for cell in cells]
        assert len(shown) == 5
        assert shown == sorted(shown, reverse=True)


@on_a_phone
def test_a_phone_keeps_figures_on_the_first_screen_and_names_beside_them(visit, mixed_site):
    page = visit(next(mixed_site.glob("portfolios/*")))
    page.run("scrollTo(0, 0)")
    assert page.boxes(".tiles b")[0]["bottom"] < 560

    page.run("arguments[0].parentNode.scrollLeft = 9999", page.find(".positions"))
    name, last = (page.boxes(f".positions tbody tr > :{end}-child")[0] for end in ("first", "last"))
    assert 0 <= name["left"] < name["right"] <= last["left"] < last["right"] <= 360


@on_a_phone
def test_even_trillions_stay_inside_their_cells(visit, mixed_site):
    script = """return [...document.querySelectorAll("td, .tiles > div, .legend > div")]
        .filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent)"""

    for path in (mixed_site / "index.html", *mixed_site.glob("portfolios/*")):
        page = visit(path)
        assert page.run(script) == []
        assert page.run("return document.documentElement.scrollWidth <= innerWidth")


@on_a_desktop
def test_print_unfolds_what_is_current_and_says_what_it_leaves_out(visit, tab):
    if tab.driver.name == "firefox":
        pytest.skip("only Chromium can show a page as it would print it")
    page = visit("index.html")
    filtered_by(page, "late")
    assert page.texts(".log details p") == []

    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    details, filtered = page.texts(".log details p"), page.texts(".filtered")
    days = len(visit(SP500).texts(".days tbody tr")), page.texts(".earlier > summary")[0]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})

    assert details == ["Rarer than <b>one day in 100</b>"]
    assert filtered == ["1 of 6 markets match “late”"] * 2
    assert days == (10, "50 earlier days")


@on_a_desktop
def test_a_picture_of_a_chart_has_the_pages_own_background(visit, tmp_path):
    picture = data_url(Canvas(40, 40).png())
    (tmp_path / "page.html").write_text(
        f'<!doctype html>{render("head.html")}<main><img src="{picture}"><p>Words</p></main>'
    )

    shot = Image.open(io.BytesIO(visit(tmp_path / "page.html").find("main").screenshot_as_png))

    assert shot.getpixel((20, 20)) == shot.getpixel((200, 20))


@on_a_desktop
def test_a_chart_without_width_loads_and_is_drawn_when_it_gets_one(visit, lehman_site, tmp_path):
    page_source = html.escape((lehman_site / SP500).read_text(encoding="utf-8"))
    (tmp_path / "frame.html").write_text(
        f'<!doctype html><meta charset="utf-8"><base href="{(lehman_site / SP500).as_uri()}">'
        f'<main><iframe hidden width="900" srcdoc="{page_source}"></iframe>Words</main>',
        encoding="utf-8",
    )
    page = visit(tmp_path / "frame.html")
    script = """const plot = frames[0].document.querySelector(".plot");
        return plot.layout.width - plot.clientWidth"""

    page.run("document.querySelector('iframe').hidden = false")

    page.wait_for(lambda: page.run(script) == 0)


@on_a_phone
def test_no_amount_breaks_inside_or_runs_into_its_neighbour(visit):
    page = visit("index.html")
    script = """return [...document.querySelectorAll("td.number > :is(b, small:not(.words))")]
        .filter((one) => {
          const words = document.createRange();
          words.selectNodeContents(one);
          const [first, ...more] = words.getClientRects();
          return more.length || first.right > one.parentNode.getBoundingClientRect().right + 1;
        }).map((one) => one.textContent)"""

    assert re.search(r"\d{3},\d{3},\d{3}", page.text(".filter ~ .markets"))
    assert page.run(script) == []


@on_a_phone
def test_a_cell_of_the_heat_strip_reads_out_its_market_and_day(visit):
    page = visit("index.html")

    page.find(".heat-row:has([href$='_GSPC.html']) i:last-child").click()

    assert page.text(".heat output") == "S&P 500, 2008-09-15: −4.71%, shock"


def test_the_log_shows_what_became_of_an_alert_for_each_recipient(visit):
    page = visit("index.html")

    page.run("arguments[0].open = true", page.find(".log details"))

    assert page.text(".log details p") == "Rarer than <b>one day in 100</b>"
    assert page.texts(".fates li") == [
        "sent email to desk@example.com, 2008-09-15 22:30 UTC",
        "failed email to typo@example.com, 2008-09-15 22:30 UTC: 550 <no> user",
        "pending chat, 2008-09-15 23:30 UTC: the service is busy",
        "Open the email",
    ]


@on_a_phone
def test_a_page_left_open_says_when_it_has_gone_stale(visit):
    page = visit("index.html")

    def notices_after(hours):
        now = 1000 * (MADE_AT + timedelta(hours=hours)).timestamp()
        page.run("window.runTimersAt(arguments[0])", now)
        return page.texts("#stale")

    assert notices_after(23) == []
    assert "It was made 25 hours ago" in notices_after(25)[0]


def amount(words):
    return float(words.replace(",", "").replace("−", "-"))


def test_a_portfolios_page_adds_up_and_its_map_goes_back_in_time(visit, lehman_view):
    book = lehman_view["Fund"].book
    page = visit(page_path(book.market))

    assert amount(read_out(page, "P&L")) == pytest.approx(book.table["pnl"].iloc[-1], abs=1)
    contributions = map(amount, page.texts(".positions td:nth-child(2)"))
    assert sum(contributions) == pytest.approx(amount(page.texts(".tiles b")[2]), abs=2)
    *steps, now = map(amount, page.texts(".change .number"))
    assert sum(steps) == pytest.approx(now, abs=3)

    columns, rows = (page.texts(f".correlations [scope={scope}]") for scope in ("col", "row"))
    pairs = [(row, column) for n, row in enumerate(rows) for column in columns[: n + 1]]
    history = book.correlation_history(pairs)
    for keys, day in ((Keys.END + Keys.LEFT, "2008-08-29"), (Keys.END, "2008-09-15")):
        page.type(".correlations input", keys)
        assert page.text(".correlations output") == day
        shown = [amount(cell.replace("–", "nan")) for cell in page.texts(".correlations td")]
        assert shown == pytest.approx(history.loc[day].tolist(), abs=0.0051, nan_ok=True)
