import io
from datetime import date
from itertools import combinations

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.dates import num2date
from matplotlib.image import imread
from PIL import Image, ImageColor

from tests.support.prices import random_bars
from volmon.analysis.daily import analyze_market
from volmon.errors import InputError
from volmon.market.catalogue import load_catalogue
from volmon.market.identity import Market
from volmon.prices.checks.check import check_bars
from volmon.report import palette, style
from volmon.report.bands import moves_in_band
from volmon.report.charts import market_chart
from volmon.report.plots import plot_returns, plot_volatility
from volmon.sources.samples import read_sample

SP500 = Market("^GSPC", "S&P 500", region="us")


@pytest.fixture(scope="module")
def bars():
    return read_sample("sample:sp500")


@pytest.fixture(scope="module")
def analysis(bars):
    return analyze_market(check_bars(bars))


def new_axes(width=7, height=3):
    figure = style.new_figure(width, height)
    figure.set_layout_engine("constrained")
    return figure.subplots()


def drawn_labels(axes):
    axes.figure.draw_without_rendering()
    return {text.get_text(): text.get_window_extent() for text in axes.texts if text.get_visible()}


def test_a_days_range_and_close_are_simple_returns_from_the_previous_close(bars, analysis):
    day = moves_in_band(analysis, slice(None)).loc["2010-05-06"]

    expected = bars.loc["2010-05-06", ["low", "high", "close"]] / bars.loc["2010-05-05", "close"]
    assert day[["low", "high", "close"]].tolist() == pytest.approx((100 * expected - 100).tolist())


def test_the_band_holds_98_percent_of_the_forecast_made_for_that_day(analysis):
    band = moves_in_band(analysis, slice(2000, 2100)) / 100
    forecasts = analysis.forecasts[2000:2100]

    assert forecasts.cdf(np.log1p(band["band_low"].to_numpy())) == pytest.approx(0.01, rel=1e-4)
    assert forecasts.cdf(np.log1p(band["band_high"].to_numpy())) == pytest.approx(0.99, rel=1e-4)


def test_a_slice_of_the_daily_table_is_drawn_on_the_given_axes_with_its_shocks_named(analysis):
    axes = new_axes()

    assert plot_returns(analysis.table.loc["2008-06":"2008-09-15"], axes) is axes
    assert "Lehman bankruptcy −4.7%" in drawn_labels(axes)


def test_a_shock_that_the_close_gave_back_is_labelled_with_its_low(bars):
    axes = plot_returns(analyze_market(check_bars(bars.loc["2009":"2010-05"])), new_axes())

    assert "Flash crash −8.6% intraday" in drawn_labels(axes)


@pytest.mark.parametrize("width", [4.5, 12])
@pytest.mark.parametrize("days", [slice("2008-09", "2008-12"), slice(None)])
def test_labels_neither_collide_nor_leave_the_axes(analysis, days, width):
    axes = plot_returns(analysis.table.loc[days], new_axes(width))

    boxes = list(drawn_labels(axes).values())

    assert len(boxes) >= 3
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(axes.bbox.padded(1).count_contains(box.corners()) == 4 for box in boxes)


@pytest.mark.parametrize("width", [4.5, 12])
@pytest.mark.parametrize("days", [slice("2008-08", "2008-12"), slice("2008", "2008-10-15")])
def test_a_label_stays_on_its_moves_side_of_zero(analysis, days, width):
    axes = plot_returns(analysis, new_axes(width), first=days.start, last=days.stop)

    labels = drawn_labels(axes)

    zero = axes.transData.transform((0, 0))[1]
    assert any("−8.8%" in words for words in labels)
    assert all(box.y1 < zero if "−" in words else box.y0 > zero for words, box in labels.items())


@pytest.mark.parametrize("plot", [plot_returns, plot_volatility])
def test_first_and_last_choose_the_days_drawn(plot, analysis):
    axes = plot(analysis, new_axes(), first=date(2010, 2, 1), last="2010-06")

    days = num2date(axes.lines[0].get_xdata())
    assert (days[0].date(), days[-1].date()) == (date(2010, 2, 1), date(2010, 6, 30))
    with pytest.raises(InputError, match="must be dates"):
        plot(analysis, first="spring")
    with pytest.raises(InputError, match="no rows"):
        plot(analysis, first="2011", last="2010")


def test_zooming_drops_the_labels_of_shocks_out_of_view(analysis):
    axes = plot_returns(analysis, new_axes())
    assert any("October 2008" in label for label in drawn_labels(axes))

    axes.set_xlim(date(2010, 1, 1), date(2010, 12, 31))

    labels = " ".join(drawn_labels(axes))
    assert "Flash crash" in labels
    assert "October 2008" not in labels


def test_volatility_is_drawn_inside_its_interval_on_an_axis_in_percent(analysis):
    table = analysis.table.loc["2008"]

    axes = plot_volatility(table, new_axes())

    interval = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert axes.lines[0].get_ydata() == pytest.approx(table["annualized_volatility"].to_numpy())
    assert interval.min() == table["annualized_volatility_low"].min()
    assert interval.max() == table["annualized_volatility_high"].max()
    assert axes.yaxis.get_major_formatter()(0.5) == "50%"


def test_without_axes_a_new_pyplot_figure_is_opened(analysis):
    axes = plot_volatility(analysis.table.loc["2008"])

    assert axes.figure is pyplot.gcf()
    pyplot.close(axes.figure)


def test_drawing_leaves_matplotlibs_settings_alone(analysis):
    before = dict(dict.items(matplotlib.rcParams))

    plot_returns(analysis, new_axes())

    assert dict(dict.items(matplotlib.rcParams)) == before


@pytest.mark.parametrize("plot", [plot_returns, plot_volatility])
def test_a_table_that_cannot_be_drawn_is_refused_with_the_reason(plot, bars, analysis):
    with pytest.raises(InputError, match=r"no column (log_return|annualized_volatility);"):
        plot(bars)
    with pytest.raises(InputError, match="no rows"):
        plot(analysis.table.iloc[:0])


def test_a_window_outside_the_history_is_refused(analysis):
    with pytest.raises(InputError, match="no prices from 1980-01-01 to 1981-01-01"):
        market_chart(
            SP500, analysis, load_catalogue(), first=date(1980, 1, 1), last=date(1981, 1, 1)
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["$x^$ <b>\n../", "日経平均", "W" * 200])
def test_any_name_fits_inside_the_picture_of_a_short_history_of_closes(name):
    closes = random_bars(25).assign(open=np.nan, high=np.nan, low=np.nan)

    picture = market_chart(Market("X", name), analyze_market(check_bars(closes)), load_catalogue())

    pixels = imread(io.BytesIO(picture))
    assert pixels[:40].min() < 0.5
    assert pixels[:, -3:].min() == 1


def test_the_picture_puts_a_shock_where_its_day_and_size_say(analysis):
    def mark_in(first, last):
        picture = market_chart(SP500, analysis, load_catalogue(), first=first, last=last)
        panel = np.array(Image.open(io.BytesIO(picture)))[110:426]
        rows, columns = np.nonzero((panel == ImageColor.getrgb(palette.ORANGE)).all(axis=2))
        return np.median(columns), np.median(rows)

    # The fall of 2007-02-27 is the only shock in either window, and their lowest point.
    left, low = mark_in(date(2007, 2, 26), date(2007, 3, 12))
    right, _ = mark_in(date(2007, 1, 2), date(2007, 2, 28))

    assert left < 250 < 600 < right
    assert low > 200


@pytest.mark.parametrize(
    ("column", "shown", "tick"), [("change", 12.5, "50 bp"), ("pnl", 0.125, "50")]
)
def test_a_rate_is_plotted_in_basis_points_and_a_portfolio_in_money(column, shown, tick):
    figures = {column: 0.125, "value_at_risk_99": 0.2, "shock": ""}
    table = pd.DataFrame(figures, index=pd.bdate_range("2020-03-02", periods=5))

    axes = plot_returns(table, new_axes())

    assert axes.lines[1].get_ydata().tolist() == [shown] * 5
    assert axes.yaxis.get_major_formatter()(50) == tick
