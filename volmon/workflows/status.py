"""The state as it stands, without fetching or changing anything."""

from dataclasses import dataclass
from typing import Any

from volmon.alerts.alert import AlertRecord, Delivery
from volmon.alerts.message import Silence
from volmon.config import Config
from volmon.json_types import json_ready
from volmon.limits.gauges import LimitState
from volmon.market.timetable import Moment
from volmon.prices.feed import FeedState
from volmon.prices.ledger.holds import Cause
from volmon.report.monitor import monitor_cells
from volmon.report.options import gap_in_words
from volmon.report.wording.holds import explain
from volmon.report.wording.limits import use_in_words
from volmon.store.runs import Run
from volmon.store.state import Store, open_snapshot
from volmon.view import MarketView, MonitorView
from volmon.workflows.memo import Shown
from volmon.workflows.survey import survey


@dataclass(frozen=True)
class MonitorStatus:
    view: MonitorView
    last_run: Run | None
    last_good_run: Run | None
    unsent: list[tuple[AlertRecord, Delivery]]
    silences: list[Silence]

    @property
    def problems(self) -> list[str]:
        """Whatever needs attention."""
        feeds = [
            f"{view.market.name} is {view.feed.state}: {view.feed.detail}"
            for view in self.view.subjects
            if view.feed.needs_attention
        ]
        # What the user undid is held on purpose.
        feeds += [
            f"Some {view.market.name} prices are held: "
            + explain(hold, view.provenance.first, view.market.symbol)
            for view in self.view.markets
            if (hold := view.provenance.hold)
            and view.feed.state is not FeedState.HELD
            and hold.cause is not Cause.UNDONE
        ]
        unsent = [
            f"{delivery.status.capitalize()}: {record.alert.headline} ({delivery})"
            for record, delivery in self.unsent
        ]
        output = [self.last_run.output_failure] if self.last_run else []
        # A missing price has its own line, or is a note when it may be only a holiday.
        limits = [
            use_in_words(use)
            for use in self.view.limits
            if use.state is LimitState.BROKEN
            or (use.state is LimitState.UNKNOWN and self.view[use.market.symbol].feed.is_up_to_date)
        ]
        return [
            problem
            for problem in [*feeds, *self.view.date_failures, *limits, *unsent, *output]
            if problem
        ]

    @property
    def notes(self) -> list[str]:
        """What qualifies the figures, but needs no action yet."""
        return [
            f"{view.market.name}: {note}"
            for view in self.view.subjects
            for note in (
                "" if view.feed.needs_attention else view.feed.detail,
                view.feed.calendar_note,
                gap_in_words(self.view.implied_gap(view)),
            )
            if note
        ]

    @property
    def shown(self) -> Shown:
        lines = [*self.notes, *self.silences, *(self.problems or ["Nothing needs attention."])]
        if self.unsent:
            lines += ["Every run retries what is pending; `volmon alerts retry` tries it all now."]
        return Shown(
            cells=monitor_cells(self.view),
            last_run=str(self.last_run or "never"),
            last_good_run=str(self.last_good_run or "never"),
            lines=list(map(str, lines)),
            needs_attention=bool(self.problems),
        )

    def as_dict(self) -> dict[str, Any]:
        return {
            "needs_attention": bool(self.problems),
            "problems": self.problems,
            "last_run": _run(self.last_run),
            "last_good_run": _run(self.last_good_run),
            "announcements_note": self.view.calendar_notice,
            "limits": [use.as_dict() for use in self.view.limits],
            "portfolios": [view.as_dict() for view in self.view.portfolios],
            "markets": [_market(view) | self._implied(view) for view in self.view.markets],
            "across_markets": self.view.across.as_dict(),
            "unsent_alerts": [record.as_dict() | each.as_dict() for record, each in self.unsent],
            "silences": [
                vars(silence) | {"until_at": silence.until_at.isoformat()}
                for silence in self.silences
            ],
        }

    def _implied(self, view: MarketView) -> dict[str, Any]:
        gap = self.view.implied_gap(view)
        return {"implied_against_forecast": json_ready(gap)} if gap else {}


def read_status(config: Config, moment: Moment) -> MonitorStatus:
    with open_snapshot(config.state_dir) as store:
        return status_of(survey(config, store, moment).view, store, moment)


def status_of(view: MonitorView, store: Store, moment: Moment) -> MonitorStatus:
    # Newest first, so each message ends up under its leading alert.
    leading = {record.message_id: record for record in store.outbox.records()}
    return MonitorStatus(
        view,
        store.runs.last(),
        store.runs.last(succeeded=True),
        [(leading[delivery.message_id], delivery) for delivery in store.outbox.unsent()],
        store.silences.active(moment.now),
    )


def _run(run: Run | None) -> dict[str, Any] | None:
    if run is None:
        return None
    return {
        "started_at": run.started_at.isoformat(),
        "as_of": run.as_of and run.as_of.isoformat(),
        "problems": run.problems,
    }


def _market(view: MarketView) -> dict[str, Any]:
    figures: dict[str, Any] = {
        "symbol": view.market.symbol,
        "name": view.market.name,
        "state": view.feed.state,
        "state_detail": view.feed.detail,
        "source": view.provenance.source,
        "calendar_note": view.feed.calendar_note,
        "earnings_note": view.earnings_notice,
    }
    if view.outlook:
        lead_day = view.outlook.analysis.lead_day
        figures |= view.outlook.as_dict() | {"lead_date": lead_day and lead_day.isoformat()}
    return figures
