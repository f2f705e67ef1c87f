"""What the other markets say about a move, in words."""

from collections.abc import Mapping

from volmon import text
from volmon.alerts.episodes import Thread
from volmon.analysis.across import Explained, Implied
from volmon.market.identity import Market


def explained_line(explained: Explained) -> str:
    lead = explained.lead
    return (
        f"Closed {text.move(explained.log_return)}, of which {text.move(explained.follows)} "
        f"follows {lead.city} (beta {text.number(explained.beta)}, 90% interval "
        f"{text.number(explained.beta_low)} to {text.number(explained.beta_high)}). "
        f"That counts only the {lead.name} move known by this close, "
        f"{text.move(explained.lead_log_return)}; the rest is local or later news."
    )


def implied_line(market: Market, implied: Implied) -> str:
    direction = "fall" if implied.log_return < 0 else "rise"
    claim = f"is expected to {direction} at its next close" if implied.reopening else "is unseen"
    place = "" if market.city == market.name else f" ({market.city})"
    return (
        f"{market.name}{place} has no price since {implied.since}, and {claim}: implied move "
        f"{text.move(implied.log_return)} (90% interval {text.move(implied.low)} to "
        f"{text.move(implied.high)}), estimated from {implied.guide.name}."
    )


def episode_line(thread: Thread, names: Mapping[str, str]) -> str:
    """Empty unless several markets are involved."""
    markets = list(dict.fromkeys(names.get(each.symbol, each.symbol) for each in thread.shocks))
    if len(markets) < 2:
        return ""
    began = f" since {min(shock.day for shock in thread.shocks)}" if thread.follows else ""
    return (
        f"One episode{began}, with shocks in {len(markets)} of {len(names)} markets: "
        f"{', '.join(markets)}."
    )
