"""Random sequences of accidents against the plain loop, and the store's growth under trading.

python benchmarks/record.py [SEQUENCES]
"""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.support.fund_machine import FundMachine
from volmon.portfolios.positions import Portfolio, Position
from volmon.portfolios.record.versions import Use, Version
from volmon.store.portfolios import digest_of
from volmon.store.state import open_store

POSITIONS, DAYS = 500, 252


def growth(folder):
    """In MB, as every line's quantity, price and value change daily. Each line has two labels."""
    generator = np.random.default_rng(0)
    with open_store(folder) as store, store.transaction():
        for day in pd.bdate_range("2024", periods=DAYS).date:
            quantities, prices = (
                generator.integers(1, 10**6, POSITIONS),
                generator.random(POSITIONS),
            )
            lines = tuple(
                Position(
                    f"S{number}",
                    quantity=float(quantity),
                    currency="USD",
                    price=round(500 * price, 4),
                    stated_value=round(500 * price * quantity, 2),
                    columns=(("desk", f"Desk {number % 7}"), ("sector", f"Sector {number % 11}")),
                )
                for number, (quantity, price) in enumerate(zip(quantities, prices, strict=True))
            )
            portfolio = Portfolio("Fund", "USD", lines, days=(day,))
            version = Version(Use.USED, day, datetime.now(UTC), digest_of(portfolio))
            store.portfolios.add_positions(portfolio)
            store.portfolios.add_versions("Fund", [version])
    return (folder / "volmon.sqlite").stat().st_size / 1e6


def main():
    chosen = settings(
        max_examples=int(sys.argv[1]) if len(sys.argv) > 1 else 100,
        stateful_step_count=8,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("volmon.workflows.monitoring.run.write_dashboard"),
        patch("volmon.report.charts.market_chart", return_value=b"chart"),
    ):
        print(f"A year of daily changes to {POSITIONS} positions: {growth(Path(folder)):.1f} MB")
        run_state_machine_as_test(FundMachine, settings=chosen)
    print(f"{FundMachine.sequences} sequences, of {FundMachine.evenings} evenings, all held")


if __name__ == "__main__":
    main()
