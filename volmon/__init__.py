"""volmon: a Bayesian volatility monitor.

>>> import volmon
>>> volmon.analyze("sample:sp500").loc["2008-09-15", "shock"]
'shock'
"""

from importlib import import_module
from typing import TYPE_CHECKING

from volmon.errors import FetchError, InputError, VolmonError
from volmon.version import VERSION as __version__

if TYPE_CHECKING:
    from volmon import bayes
    from volmon.report.plots import plot_returns, plot_volatility
    from volmon.workflows.api import across_markets, analyze, forecast, read_prices
    from volmon.workflows.backtesting.request import backtest
    from volmon.workflows.portfolios import portfolio
    from volmon.workflows.stress import stress

__all__ = [
    "FetchError",
    "InputError",
    "VolmonError",
    "__version__",
    "across_markets",
    "analyze",
    "backtest",
    "bayes",
    "forecast",
    "plot_returns",
    "plot_volatility",
    "portfolio",
    "read_prices",
    "stress",
]

# Imported on first use, so that `volmon --help` does not wait for pandas and SciPy.
_HOMES = {
    "across_markets": "volmon.workflows.api",
    "analyze": "volmon.workflows.api",
    "backtest": "volmon.workflows.backtesting.request",
    "forecast": "volmon.workflows.api",
    "plot_returns": "volmon.report.plots",
    "plot_volatility": "volmon.report.plots",
    "portfolio": "volmon.workflows.portfolios",
    "read_prices": "volmon.workflows.api",
    "stress": "volmon.workflows.stress",
}


def __getattr__(name: str) -> object:
    if name == "bayes":
        return import_module("volmon.bayes")
    if name not in _HOMES:
        raise AttributeError(f"module 'volmon' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
