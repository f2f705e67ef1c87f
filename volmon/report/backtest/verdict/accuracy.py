"""Whether volmon's forecasts scored better than the peers'."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from volmon import text
from volmon.evaluation.horizons import HORIZONS, HorizonRecord
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.scores import Advantage
from volmon.report.backtest.wording import (
    TITLES,
    listed,
    market_names,
    on_which,
    plural_noun,
    share,
)


def log_score_paragraph(markets: Sequence[MarketBacktest]) -> str:
    return _accuracy_of_one(markets[0]) if len(markets) == 1 else _accuracy(markets)


def other_comparisons_paragraph(markets: Sequence[MarketBacktest]) -> str:
    return (
        _garch(markets)
        + _lost_by("qlike", "QLIKE", markets)
        + _lost_by("quantile_loss", "quantile loss", markets)
    )


def term_structure_paragraph(markets: Sequence[MarketBacktest]) -> str:
    records = [(market, record) for market in markets for record in market.term_structure]
    if not records:
        return ""
    changes = {
        days: fmean(ratios) - 1
        for days in HORIZONS
        if (ratios := [r.qlike / r.gjr_qlike for _, r in records if r.days == days])
    }
    gaps = [
        f"{text.percent(abs(change))} {'higher' if change > 0 else 'lower'} over {days} days"
        for days, change in changes.items()
    ]
    mean = "on average " if len(markets) > 1 else ""
    opening = f"For the volatility ahead, its QLIKE beside GJR-GARCH's was {mean}{listed(gaps)}."
    lost = [(market, record) for market, record in records if record.advantage.mean < 0]

    def where(some: Sequence[tuple[MarketBacktest, HorizonRecord]]) -> str:
        horizons = defaultdict(list)
        for market, record in some:
            horizons[on_which([market], markets)].append(str(record.days))
        return listed([f"at {listed(days)} days{place}" for place, days in horizons.items()])

    # The doubt is about the losses, or else about the lead.
    weighed = lost or records
    clear = [(market, record) for market, record in weighed if record.advantage.significant]
    if clear:
        doubt = f" The {'loss' if lost else 'lead'} is significant {where(clear)}."
    elif all(record.advantage.p_value is None for _, record in weighed):
        doubt = " There are too few forecasts to test that."
    else:
        doubt = " That may be chance."
    return opening + (f" volmon lost {where(lost)}." if lost else "") + doubt


def _accuracy_of_one(market: MarketBacktest) -> str:
    advantage, peer = market.advantage_over(market.best_peer), TITLES[market.best_peer]
    side = "ahead of" if advantage.mean > 0 else "behind"
    if advantage.significant:
        outcome = "beat every peer" if advantage.mean > 0 else "lost"
    else:
        outcome = "cannot be ranked" if advantage.p_value is None else f"was level with {peer}"
    return (
        f"On {market.market.name}, volmon {outcome} by log score, over "
        f"{text.count(market.days, 'day')} from {market.first_day} to {market.last_day}. "
        f"It is {abs(advantage.mean):.4f} a day {side} the best peer, {peer}; "
        f"{_significance(advantage)}."
    )


def _significance(advantage: Advantage) -> str:
    if advantage.p_value is None:
        return "that is too few days to say whether the gap is more than chance"
    p = text.p_value(advantage.p_value)
    quoted = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    if advantage.significant:
        return f"the gap is statistically significant ({quoted})"
    return f"the gap is not statistically significant ({quoted}), so it may be chance"


def _accuracy(markets: Sequence[MarketBacktest]) -> str:
    advantages = [(market, market.advantage_over(market.best_peer)) for market in markets]
    won = [market for market, gap in advantages if gap.significant and gap.mean > 0]
    lost = [market for market, gap in advantages if gap.significant and gap.mean < 0]
    untested = [market for market, gap in advantages if gap.p_value is None]
    level = [(m, gap) for m, gap in advantages if gap.p_value is not None and not gap.significant]
    outcomes = [
        f"{outcome} on {share(len(some), len(markets))} {plural_noun(markets)}"
        for outcome, some in (
            ("beat the best peer", won),
            ("was level with it" if won else "was level with the best peer", level),
            ("lost to it" if won or level else "lost to the best peer", lost),
        )
        if some
    ]
    mean = fmean(advantage.mean for _, advantage in advantages)
    sentences = [
        f"By log score, volmon {listed(outcomes or ['cannot be ranked'])}.",
        f"Its mean lead was {text.signed(mean)} a day.",
    ]
    if level:
        gaps = listed([f"{market.market.name} ({text.signed(gap.mean)})" for market, gap in level])
        sentences.append(f"The gap is not statistically significant, so may be chance, on {gaps}.")
    if lost:
        sentences.append(f"volmon lost on {market_names(lost)}, significantly.")
    if untested:
        sentences.append(f"There are too few days to test the gap on {market_names(untested)}.")
    return " ".join(sentences)


def _garch(markets: Sequence[MarketBacktest]) -> str:
    """The comparison that most readers know, since the best peer often sees the range too."""
    fitted = [(market, peer) for market in markets if (peer := market.best_close_only_garch)]
    if not fitted:
        return "No GARCH model was fitted, so the peers were only the simple ones."
    if all(peer == market.best_peer for market, peer in fitted):
        return ""
    advantages = [market.advantage_over(peer) for market, peer in fitted]
    opening = "Against the best GARCH model that sees only closes"
    if len(markets) == 1:
        advantage, peer = advantages[0], TITLES[fitted[0][1]]
        side = "ahead" if advantage.mean > 0 else "behind"
        gap = f"{abs(advantage.mean):.4f} {side}"
        return f"{opening}, {peer}, volmon is {gap}; {_significance(advantage)}."
    ahead = [advantage for advantage in advantages if advantage.mean > 0]
    return (
        f"{opening}, volmon is ahead on {share(len(ahead), len(advantages))} "
        f"(significantly on {sum(advantage.significant for advantage in ahead) or 'none'}), "
        f"with a mean lead of {text.signed(fmean(advantage.mean for advantage in advantages))}."
    )


def _lost_by(score: str, title: str, markets: Sequence[MarketBacktest]) -> str:
    """Names the peers that beat volmon on one market, or the markets where any peer did."""
    alone = len(markets) == 1
    losses = [
        (TITLES[peer] if alone else market.market.name, advantage)
        for market in markets
        for peer, model in market.models.items()
        if (advantage := model.advantages.get(score)) and advantage.mean < 0
    ]
    if not losses:
        return ""
    lost = list(dict.fromkeys(name for name, _ in losses))
    clearly = list(dict.fromkeys(name for name, advantage in losses if advantage.significant))
    where = "to" if alone else "on"
    how = f"significantly {where} {listed(clearly)}" if clearly else "though not significantly"
    if clearly == lost:
        how = "significantly"
    elif all(advantage.p_value is None for _, advantage in losses):
        how = "on too few days to test"
    whom = "" if alone else "to a peer "
    return f" By {title} it lost {whom}{where} {listed(lost)}, {how}."
