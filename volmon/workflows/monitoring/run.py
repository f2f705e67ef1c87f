"""One run of the monitor. `run`, `schedule`, `demo` and `replay` all come through `monitor`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

import numpy as np

from volmon.alerts.alert import Delivery, Status, Told
from volmon.alerts.fact import Fact
from volmon.alerts.message import Message
from volmon.config import Config
from volmon.delivery.channel import Channel
from volmon.errors import StorageError
from volmon.market.timetable import Moment, Timetable
from volmon.report.dashboard.site import write_dashboard
from volmon.report.email.compose import compose
from volmon.report.monitor import monitor_cells
from volmon.report.terminal import Cells
from volmon.report.wording.facts import as_alert, words_for
from volmon.store.runs import Run
from volmon.store.state import Store
from volmon.view import MonitorView
from volmon.workflows.monitoring.delivering import (
    address,
    deliver_pending,
)
from volmon.workflows.monitoring.fetching import Fetch, refresh_all
from volmon.workflows.monitoring.judging import Judgement, judge
from volmon.workflows.monitoring.watch import Watch
from volmon.workflows.survey import Survey, survey

HeardBy = Callable[[str], frozenset[object]]  # who has had an alert that was never stored


@dataclass(frozen=True)
class RunResult:
    view: MonitorView
    judgement: Judgement
    message: Message | None
    deliveries: Sequence[Delivery]  # those tried in this run
    problems: tuple[str, ...]
    notes: tuple[str, ...]  # on data that was skipped or doubted
    watches: Sequence[Watch]  # the view's markets, and then any that were sold

    @property
    def cells(self) -> Cells:
        return monitor_cells(self.view)

    @property
    def unsent(self) -> list[str]:
        """The alerts that were silenced or kept back, in words."""
        kept = [] if self.message else self.judgement.kept
        return [
            *(f"Not sent: {words_for(f).headline} ({why})" for f, why in self.judgement.silenced),
            *(f"{words_for(fact).headline} (kept for the next message)" for fact in kept),
        ]


def monitor(
    config: Config,
    store: Store,
    moment: Moment,
    fetch: Fetch,
    channels: Sequence[Channel],
    *,
    only: Collection[str] | None = None,
    dashboard: bool = True,
    heard_by: HeardBy = lambda _: frozenset(),
) -> RunResult:
    """Fetch, check, analyse, commit, deliver, draw. With `only`, fetch just those symbols."""
    found = survey(config, store, moment, partial(refresh_all, fetch=fetch, only=only))
    judgement, message = _commit(config, store, moment, found, channels, heard_by)
    # Before the dashboard, which then cannot delay an alert, and can show where each one went.
    deliveries = deliver_pending(store, channels, moment.now) if channels else []

    # Only now, so that no request for dates can hold up a price or an alert.
    watches, view = found.watches, found.view
    if found.diary.learn([watch.settings for watch in watches], fetch, store):
        found = survey(config, store, moment)
        view, again = found.view, _commit(config, store, moment, found, channels, heard_by)
        judgement, message = (judgement, message) if message else again
        deliveries += deliver_pending(store, channels, moment.now) if channels and again[1] else []
    output_failure = draw(config, store, view) if dashboard else ""

    problems = _problems(watches, view, deliveries, output_failure)
    with store.transaction():
        store.runs.add(Run(moment.now, moment.as_of, problems, output_failure))
    notes, every = _notes(watches, view), [*watches, *found.sold]
    return RunResult(view, judgement, message, deliveries, problems, notes, every)


def _commit(
    config: Config,
    store: Store,
    moment: Moment,
    found: Survey,
    channels: Sequence[Channel],
    heard_by: HeardBy,
) -> tuple[Judgement, Message | None]:
    watches, view, save_records, *_ = found
    told = Told(store.outbox.records())
    silences = store.silences.active(moment.now)
    stood = store.standings.by_subject()
    judgement = judge(config, watches, view, store.judged.of, stood, told, silences, moment)
    write = partial(
        compose,
        view=view,
        told=told,
        dashboard=config.dashboard,
        quoted=store.outbox.quotes(),
        was_down=bool(judgement.to_send) and _was_down(watches, store.runs.last(), moment),
    )
    messages = [
        (write(to_send, kept), [*to_send, *kept]) for to_send, kept in _parcels(judgement, heard_by)
    ]

    # All or nothing: a day never counts as judged unless its alert is in the outbox.
    with store.transaction():
        for watch, record in zip(watches, judgement.records, strict=True):
            store.markets.save_record(record)
            store.prices.save(record.symbol, watch.prices)
        save_records(store)
        for symbol, judged in judgement.judged.items():
            store.judged.save(symbol, judged)
        for symbol, standings in judgement.standings.items():
            store.standings.save(symbol, standings.changed)
        for fact, silence in judgement.silenced:
            store.outbox.add_silenced(as_alert(fact), moment.now, str(silence))
        for each, facts in messages:
            store.outbox.add_message(each, map(as_alert, facts), address(each, channels))
    return judgement, messages[-1][0] if messages else None


def draw(config: Config, store: Store, view: MonitorView) -> str:
    """Returns why the dashboard could not be written, if it could not."""
    try:
        write_dashboard(view, store.outbox.records(), config.output_dir)
    except StorageError as error:
        return str(error)
    return ""


def _parcels(judgement: Judgement, heard_by: HeardBy) -> list[tuple[list[Fact], list[Fact]]]:
    """Each message's facts to send and those that waited: one, unless some were heard before."""
    parcels: dict[frozenset[object], tuple[list[Fact], list[Fact]]] = defaultdict(lambda: ([], []))
    for fact in judgement.to_send:
        parcels[heard_by(fact.key)][0].append(fact)
    for fact in judgement.kept if parcels else ():
        parcels[heard_by(fact.key)][1].append(fact)
    ordered = (parcels[heard] for heard in sorted(parcels, key=len, reverse=True))
    return [(to_send, kept) if to_send else (kept, []) for to_send, kept in ordered]


def _was_down(watches: Sequence[Watch], last: Run | None, moment: Moment) -> bool:
    """Whether a weekday's close has gone by with no run. Late prices are no such thing."""

    def closes_since(then: Moment, timetable: Timetable) -> int:
        first, end = timetable.due_day(then) + timedelta(days=1), timetable.due_day(moment)
        days = timetable.calendar.sessions(first, end) if first <= end else []
        return int(np.is_busday(np.array(days, dtype="M8[D]")).sum())

    then = Moment(last.started_at, last.as_of) if last else moment
    return any(closes_since(then, watch.timetable) > 1 for watch in watches)


def _problems(
    watches: Sequence[Watch], view: MonitorView, deliveries: Sequence[Delivery], output_failure: str
) -> tuple[str, ...]:
    markets = [f"{w.market.name} failed: {w.record.failure}" for w in watches if w.record.failure]
    books = [f"{p.market.name} failed: {p.feed.detail}" for p in view.portfolios if not p.book]
    unsent = [f"Delivery {d.status}, {d}" for d in deliveries if d.status is not Status.SENT]
    return tuple(
        dict.fromkeys(
            filter(None, [*books, *markets, *view.date_failures, *unsent, output_failure])
        )
    )


def _notes(watches: Sequence[Watch], view: MonitorView) -> tuple[str, ...]:
    """Only with new bars, and only of those: `volmon check` has the rest."""
    notes = []
    for watch, market in zip(watches, view.markets, strict=True):
        own = [watch.pause_note]
        if market.analysis and market.analysis.bars and watch.has_new_bars:
            own += [
                watch.reading_note,
                market.analysis.bars.summary_since(watch.record.judged_through),
            ]
        notes += [f"{watch.market.name}: {note}" for note in own if note]
    return tuple(notes)
