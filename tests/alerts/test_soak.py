"""A short soak; benchmarks/soak.py runs ten years."""

import os

import pytest

from tests.support.soak import FAULTS, Soak


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.usefixtures("undrawn")
def test_mixed_faults_lose_no_shock_or_crisis_and_give_no_false_all_clear(tmp_path, mail):
    soak = Soak(tmp_path, mail, "2018-01-16", "2018-03-09", seed=1, fault_chance=0.5, kills=6).run()

    counts = soak.check()

    assert {*FAULTS, "kill"} <= set(soak.happened)
    assert min(counts["shocks"], counts["crises"], counts["all-clears"], counts["fund days"]) > 0
