"""The one Jinja environment: HTML is escaped, and numbers read the same everywhere."""

import math
import re
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from jinja2.bccache import Bucket, FileSystemBytecodeCache
from markupsafe import Markup, escape
from platformdirs import user_cache_path

from volmon import text
from volmon.report import answers, options
from volmon.report.portfolio import announced_in_words, balance_in_words, gain, position_note
from volmon.report.stress import crisis_note, stressed_in_words
from volmon.report.units import share_of_nav
from volmon.report.wording import ahead, limits
from volmon.report.wording.portfolios import largest_parts
from volmon.version import VERSION


class _Compiled(FileSystemBytecodeCache):
    """Spares each run the compiling. A cache that cannot be used must not stop a message."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


_CODE = re.compile("`([^`]+)`")
_ENVIRONMENT = Environment(
    bytecode_cache=_Compiled(
        str(user_cache_path("volmon") / f"{VERSION}-templates-{jinja2.__version__}")
    ),
    loader=PackageLoader("volmon.report"),
    autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.tests["nan"] = math.isnan
_ENVIRONMENT.globals["version"] = VERSION
_ENVIRONMENT.globals["options"] = options
_ENVIRONMENT.globals["zip"] = zip
_ENVIRONMENT.globals["answers"] = answers
_ENVIRONMENT.filters.update(
    number=text.number,
    gain=gain,
    percent=text.percent,
    move=text.move,
    loss=text.loss,
    money=text.money,
    counted=text.count,
    p_value=text.p_value,
    share_of_nav=share_of_nav,
    largest_parts=largest_parts,
)
_ENVIRONMENT.filters["limit_name"] = limits.limit_name
_ENVIRONMENT.filters.update(
    limit_value=limits.value_in_words,
    limit_line=limits.line_in_words,
    limit_share=limits.share_in_words,
    position_note=position_note,
    announced=announced_in_words,
    ahead_lines=ahead.ahead_lines,
    subject_lines=ahead.subject_lines,
    balance=balance_in_words,
    crisis_note=crisis_note,
    stressed_in_words=stressed_in_words,
)


def _whole_dates(words: str) -> Markup:
    """Escaped text in which a narrow screen does not break a date at its hyphens.

    >>> print(_whole_dates("S&P, 2008-09-15"))
    S&amp;P, <span style="white-space:nowrap">2008-09-15</span>
    """
    unbroken = r'<span style="white-space:nowrap">\g<0></span>'
    return Markup(re.sub(r"\d{4}-\d\d-\d\d", unbroken, str(escape(words))))


def _for_mail(words: str) -> Markup:
    """With whole dates, and what is to be typed in a typewriter's letters."""
    typed = r'<span style="font-family:Consolas,Menlo,monospace">\1</span>'
    return Markup(_CODE.sub(typed, str(_whole_dates(words))))


def quoting_code(words: str) -> str:
    """For plain text.

    >>> print(quoting_code("Run `volmon status`."))
    Run "volmon status".
    """
    return _CODE.sub(r'"\1"', words)


_ENVIRONMENT.filters.update(whole_dates=_whole_dates, for_mail=_for_mail)


def render(template: str, /, **values: object) -> str:
    """Fill a file from `report/templates`."""
    return _ENVIRONMENT.get_template(template).render(**values)


def compile_all(folder: str) -> None:
    """Before a fork, or each core would compile them anew."""
    for name in _ENVIRONMENT.list_templates(filter_func=lambda name: name.startswith(folder)):
        _ENVIRONMENT.get_template(name)


def data_url(png: bytes) -> str:
    """A picture as a page holds it inline."""
    return f"data:image/png;base64,{b64encode(png).decode()}"
