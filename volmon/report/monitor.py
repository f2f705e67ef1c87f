"""Every market, portfolio and limit, as `run` and `status` show them."""

from volmon.report.summary import overview_cells
from volmon.report.terminal import Cells
from volmon.report.wording import limits
from volmon.report.wording.ahead import ahead_lines
from volmon.view import MonitorView


def monitor_cells(view: MonitorView) -> Cells:
    return Cells(
        subjects=[
            {"Market": each.market.name, "Data": each.feed.state}
            | (overview_cells(each.outlook) if each.outlook else {})
            for each in view.subjects
        ],
        limits=[
            [
                use.market.name,
                limits.limit_name(use.limit),
                limits.value_in_words(use),
                limits.line_in_words(use),
                limits.share_in_words(use),
                limits.state_in_words(use),
            ]
            for use in view.limits
        ],
        ahead=ahead_lines(view),
    )
