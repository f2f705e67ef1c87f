"""Option prices against QuantLib, and the bent distribution against integration."""

import random

import numpy as np
import pytest
import QuantLib as ql

from volmon.analysis.members import forms
from volmon.bayes.mixtures import Mixture
from volmon.bayes.warped import KNOTS, Warped
from volmon.portfolios.options import pricing

TODAY = ql.Date(14, 2, 2020)


def reference(sign, spot, strike, days, volatility, *, american=False):
    ql.Settings.instance().evaluationDate = TODAY
    count = ql.Actual365Fixed()
    flat = ql.YieldTermStructureHandle(ql.FlatForward(TODAY, 0.0, count))
    surface = ql.BlackConstantVol(TODAY, ql.NullCalendar(), volatility, count)
    process = ql.BlackScholesMertonProcess(
        ql.QuoteHandle(ql.SimpleQuote(spot)), flat, flat, ql.BlackVolTermStructureHandle(surface)
    )
    payoff = ql.PlainVanillaPayoff(ql.Option.Call if sign > 0 else ql.Option.Put, strike)
    if american:
        option = ql.VanillaOption(payoff, ql.AmericanExercise(TODAY, TODAY + days))
        option.setPricingEngine(ql.BinomialVanillaEngine(process, "lr", 401))
    else:
        option = ql.VanillaOption(payoff, ql.EuropeanExercise(TODAY + days))
        option.setPricingEngine(ql.AnalyticEuropeanEngine(process))
    return option


def draw(seed):
    rng = random.Random(seed)
    spot, days, volatility = (
        10 ** rng.uniform(0, 4),
        rng.choice([1, 7, 30, 200, 900]),
        rng.uniform(0.05, 1.5),
    )
    strike = spot * np.exp(rng.uniform(-2.5, 2.5) * volatility * (days / 365) ** 0.5)
    return rng.choice([1, -1]), spot, float(strike), days, volatility


@pytest.mark.parametrize("seed", range(40))
def test_prices_greeks_and_implied_volatility_are_quantlibs(seed):
    terms = draw(seed)
    option, spot = reference(*terms), terms[1]

    assert pricing.price(*terms) == pytest.approx(option.NPV(), rel=1e-7)
    in_money = (
        option.delta() * spot,
        option.gamma() * spot**2 / 100,
        option.vega() / 100,
        option.thetaPerDay(),
    )
    assert pricing.greeks(*terms) == pytest.approx(in_money, rel=1e-7)
    assert pricing.implied_volatility(*terms[:-1], option.NPV()) == pytest.approx(
        terms[-1], rel=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_without_interest_early_exercise_is_worth_nothing(seed):
    terms = draw(seed)

    assert pricing.price(*terms) == pytest.approx(reference(*terms, american=True).NPV(), rel=1e-3)


@pytest.mark.parametrize("premium", [9.0, 10.0, 111.0])
def test_a_premium_that_no_volatility_gives_has_none(premium):
    assert pricing.implied_volatility(-1, 100.0, 110.0, 30, premium) is None


def test_a_warped_mixture_is_the_mixture_seen_through_its_line():
    weights = np.full((len(forms(of_a_book=True)), 2), 1 / len(forms(of_a_book=True)))
    bent = np.maximum(KNOTS, -2) + 0.5 * KNOTS.clip(0, 3) + 0.01 * KNOTS
    warped = Warped(
        forms(of_a_book=True), np.array([2.0, 3.0]), weights, np.column_stack([bent, KNOTS])
    )
    plain = Mixture(forms(of_a_book=True), 1.0, weights[:, 0])
    chances = (np.arange(400_000) + 0.5) / 400_000
    draws = 2 * np.interp(plain.quantile(chances), KNOTS, bent)

    assert warped.quantile(0.3)[0] == pytest.approx(np.quantile(draws, 0.3), rel=1e-4)
    assert warped.cdf(1.0)[0] == pytest.approx(np.mean(draws < 1), rel=1e-4)
    assert warped.density(1.0)[0] == pytest.approx(np.mean(abs(draws - 1) < 0.02) / 0.04, rel=0.01)
    assert warped.partial_mean(1.0)[0] == pytest.approx(np.mean(draws * (draws < 1)), rel=1e-3)
    assert warped.mean[0] == pytest.approx(draws.mean(), rel=1e-3)
    assert warped.volatility[0] == pytest.approx(draws.std(), rel=0.01)
    shortfalls = [each.expected_shortfall(0.975)[0] for each in (warped, warped.mirrored())]
    assert shortfalls == pytest.approx([-draws[:10_000].mean(), draws[-10_000:].mean()], rel=1e-3)
    straight, same = warped[1], plain.scaled(3.0)
    assert straight.expected_shortfall(0.975) == pytest.approx(same.expected_shortfall(0.975))
    assert straight.volatility == pytest.approx(same.volatility)
