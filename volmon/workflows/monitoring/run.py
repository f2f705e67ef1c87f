"""One run of the monitor. `run`, `schedule`, `demo` and `replay` all come through `monitor`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from volmon.alerts.alert import Delivery, Status, Told
from volmon.alerts.message import Message
from volmon.config import Config
from volmon.delivery.channel import Channel
from volmon.errors import StorageError
from volmon.market.timetable import Moment
from volmon.report.dashboard.site import write_dashboard
from volmon.report.email.compose import compose
from volmon.report.wording.facts import as_alert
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
from volmon.workflows.survey import survey


@dataclass(frozen=True)
class RunResult:
    view: MonitorView
    judgement: Judgement
    message: Message | None
    deliveries: Sequence[Delivery]  # those tried in this run
    problems: tuple[str, ...]
    notes: tuple[str, ...]  # on data that was skipped or doubted


def monitor(
    config: Config,
    store: Store,
    moment: Moment,
    fetch: Fetch,
    channels: Sequence[Channel],
    *,
    only: Collection[str] | None = None,
    dashboard: bool = True,
) -> RunResult:
    """Fetch, check, analyse, commit, deliver, draw. With `only`, fetch just those symbols."""
    update = partial(refresh_all, fetch=fetch, only=only)
    watches, view, save_records = survey(config, store, moment, update)

    told = Told(store.outbox.records())
    silences = store.silences.active(moment.now)
    stood = store.standings.by_subject()
    judgement = judge(config, watches, view, store.judged.of, stood, told, silences, moment)
    to_send, kept = judgement.to_send, judgement.kept
    message = compose(to_send, kept, view, told, config.dashboard) if to_send else None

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
        if message:
            alerts = map(as_alert, [*to_send, *kept])
            store.outbox.add_message(message, alerts, address(message, channels))

    # Before the dashboard, which then cannot delay an alert, and can show where each one went.
    deliveries = deliver_pending(store, channels, moment.now) if channels else []
    output_failure = draw(config, store, view) if dashboard else ""

    problems = _problems(watches, view, deliveries, output_failure)
    with store.transaction():
        store.runs.add(Run(moment.now, moment.as_of, problems, output_failure))
    return RunResult(view, judgement, message, deliveries, problems, _notes(watches, view))


def draw(config: Config, store: Store, view: MonitorView) -> str:
    """Returns why the dashboard could not be written, if it could not."""
    try:
        write_dashboard(view, store.outbox.records(), config.output_dir)
    except StorageError as error:
        return str(error)
    return ""


def _problems(
    watches: Sequence[Watch], view: MonitorView, deliveries: Sequence[Delivery], output_failure: str
) -> tuple[str, ...]:
    markets = [f"{w.market.name} failed: {w.record.failure}" for w in watches if w.record.failure]
    books = [f"{p.market.name} failed: {p.feed.detail}" for p in view.portfolios if not p.book]
    unsent = [f"Delivery {d.status}, {d}" for d in deliveries if d.status is not Status.SENT]
    return tuple(dict.fromkeys(filter(None, [*books, *markets, *unsent, output_failure])))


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
