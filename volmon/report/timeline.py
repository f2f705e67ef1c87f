"""A replay in sentences, and its page: every email in order, each one readable in a browser."""

from pathlib import Path

from markupsafe import escape

from volmon import text
from volmon.alerts.alert import Alert, AlertKind, message_file
from volmon.alerts.message import CHART_ID
from volmon.errors import StorageError
from volmon.evaluation.replay import Email, LimitRecord, Replay
from volmon.output import write_atomically
from volmon.report.charts import market_chart
from volmon.report.templating import data_url, render
from volmon.report.wording import limits
from volmon.view import MonitorView


def outcome(replay: Replay, view: MonitorView) -> str:
    """`view` is that of the last run."""
    watched = [subject.market.name for subject in view.subjects if subject.analysis]
    digests = sum(email.is_digest for email in replay.emails)
    sentence = (
        f"From {replay.days[0]} to {replay.days[-1]}, volmon would have sent "
        f"{text.count(len(replay.emails), 'email')}"
        + (f" ({text.count(digests, 'routine digest')})" if digests else "")
        + (f" on {text.some(watched)}." if watched else ".")
    )
    if replay.waiting:
        sentence += f" The desk's budget still kept {text.count(replay.waiting, 'alert')} waiting."
    if first := replay.first_warning(view):
        return f"{sentence} The first alert came after the close of {first}."
    return f"{sentence} No alert about a move or a risk was sent at once."


def left_out(replay: Replay) -> list[str]:
    """What could not be replayed for want of prices."""
    sentences = [
        f"{each.name} is left out: its prices run from {each.span[0]} to {each.span[1]}."
        if each.span
        else f"{each.name} is left out, because one of its markets is."
        for each in replay.absent
        if not each.error
    ]
    if replay.lost_lead:
        sentences.append(f"The other markets were forecast without their lead, {replay.lost_lead}.")
    return sentences


def failures(replay: Replay) -> list[str]:
    whole = [
        f"{each.name} failed, and is left out: {each.error}" for each in replay.absent if each.error
    ]
    runs = text.count(len(replay.days), "run")
    return whole + [
        f"{name} failed in {len(causes):,} of {runs}: {causes[-1]}"
        for name, causes in replay.failures.items()
    ]


def limits_fired(replay: Replay, most: int) -> list[str]:
    """A sentence for each of the limits that fired most, and a count of the rest."""
    fired = [each for each in _by_alerts(replay) if each.crossings or each.warnings]
    sentences = [
        f"{each.peak.market.name}, {_limit_name(each)}: "
        f"{text.count(len(each.crossings), 'crossing')} "
        f"and {text.count(len(each.warnings), 'warning')}."
        for each in fired[:most]
    ]
    total = text.count(len(replay.limits), "limit")
    return [f"{len(fired):,} of {total} would have fired.", *sentences] if replay.limits else []


def write_preview(email: Email, out: Path) -> None:
    """The email as a page, whose picture and link still work if the folder is moved."""
    html = email.message.html.replace(f"cid:{CHART_ID}", data_url(email.message.chart or b""))
    link = escape((out / "index.html").absolute().as_uri())
    write_atomically(
        out / _preview(email), html.replace(f'href="{link}"', f'href="../index.html#{email.day}"')
    )


def write_timeline(replay: Replay, view: MonitorView, out: Path) -> Path:
    charts = {
        each.market.name: data_url(
            market_chart(each.market, each.analysis, view.catalogue, first=replay.crisis.start)
        )
        for each in view.subjects
        if each.analysis and each.analysis.last_day >= replay.crisis.start
    }
    html = render(
        "replay/timeline.html",
        replay=replay,
        outcome=outcome(replay, view),
        gaps=[*failures(replay), *left_out(replay)],
        has_portfolios=bool(view.portfolios),
        limit_records=_by_alerts(replay),
        limit_name=_limit_name,
        limit_words=limits,
        event_of=lambda alert: _event(alert, view),
        preview_of=_preview,
        message_file=message_file,
        charts=charts,
    )
    write_atomically(out / "index.html", html)
    _remove_earlier_emails(replay, out)
    return out / "index.html"


def _by_alerts(replay: Replay) -> list[LimitRecord]:
    records = replay.limits.values()
    return sorted(
        records, key=lambda each: (-len(each.crossings), -len(each.warnings), each.peak.urgency)
    )


def _limit_name(record: LimitRecord) -> str:
    limit = record.peak.limit
    line = f" above {limits.line_in_words(record.peak)}" if limit.threshold else ""
    return limits.limit_name(limit) + line


def _preview(email: Email) -> str:
    return f"emails/{email.message.id}.html"


def _remove_earlier_emails(replay: Replay, out: Path) -> None:
    """Only a replay writes previews, so an .eml without one is somebody else's, and stays."""
    own = {out / _preview(email) for email in replay.emails}
    try:
        for preview in set(out.glob("emails/????-??-??-*-????????????.html")) - own:
            (out / "alerts" / message_file(preview.stem)).unlink(missing_ok=True)
            preview.unlink()
    except OSError as error:
        raise StorageError(
            f"cannot remove {error.filename}, from an earlier replay: {error.strerror}"
        ) from error


def _event(alert: Alert, view: MonitorView) -> str:
    """The famous event behind a move, on the alert's own day and in its own market."""
    if alert.kind not in (AlertKind.SHOCK, AlertKind.BREACH):
        return ""
    return view.catalogue.event_name(alert.day, view[alert.symbol].market.region) or ""
