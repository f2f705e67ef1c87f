"""A source's URL, whose `${NAME}` parts come from the environment and are never shown."""

import os
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from volmon.errors import InputError
from volmon.masking import masked
from volmon.text import one_line

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_SCHEME = re.compile(r"[a-z][a-z0-9+]+://", re.IGNORECASE)
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")
# The only parameters that are shown. Any other could hold a key that was typed in.
_NAMING_PARAMETERS = ("id", "series_id", "s", "symbol", "ticker")
_KEY_PARAMETER = re.compile("key|token|secret|pass|auth|sig", re.IGNORECASE)


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text) or _VARIABLE.match(text))


@dataclass(frozen=True, repr=False)
class Address:
    template: str

    def __post_init__(self) -> None:
        if "$" in _VARIABLE.sub("", self.template) and re.search(r"\$\{|=\$\w", self.template):
            raise InputError("a variable in a URL is written ${NAME}, in letters, digits and _")
        if not _VARIABLE.match(self.template):
            _host_of(_VARIABLE.sub("0", self.template))

    @property
    def name(self) -> str:
        """The series that it asks for, as far as the address tells."""
        parts = urlsplit(self.template)
        named = (value for key, value in parse_qsl(parts.query) if key in _NAMING_PARAMETERS)
        last = PurePosixPath(unquote(parts.path)).name
        return one_line(next(named, re.sub(r"(\.[a-z]{2,4})+$", "", last))) or "prices"

    @property
    def label(self) -> str:
        """For people.

        >>> Address("https://me:pw@eodhd.com/api/eod/GSPC.INDX?api_token=typed-in").label
        'GSPC.INDX at eodhd.com'
        """
        host = urlsplit(self.template).netloc.rpartition("@")[2]
        return f"{self.name} at {host}" if host else self.name

    @property
    def keys(self) -> tuple[str, ...]:
        """The variables' names and any typed-in keys, which must not be shown."""
        return (*_VARIABLE.findall(self.template), *_keys_in(self.template))

    def expanded(self) -> str:
        """The URL to request, which must not be shown. Raises InputError."""
        url = _VARIABLE.sub(self._filled, self.template)
        is_remote = not _LOOPBACK.fullmatch(_host_of(url))
        if is_remote and url.lower().startswith("http:") and _VARIABLE.search(self.template, 1):
            raise InputError("its key would be sent unencrypted; start the URL with https://")
        return url

    def hide(self, text: str) -> str:
        """The text without its variables' values or any key, as where a reply repeats one."""
        url, values = self.expanded(), map(_value, _VARIABLE.findall(self.template))
        return masked(text, [*values, *_keys_in(url), urlsplit(url).password or ""])

    def _filled(self, variable: re.Match[str]) -> str:
        """A key or a password is escaped, whereas a host, a path or a whole URL is not."""
        before, after = self.template[: variable.start()], self.template[variable.end() :]
        value = _value(variable[1])
        return quote(value, safe="") if before.endswith("=") or after.startswith("@") else value


def _keys_in(url: str) -> list[str]:
    return [value for name, value in parse_qsl(urlsplit(url).query) if _KEY_PARAMETER.search(name)]


def _value(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    raise InputError(f"the environment variable {name} is not set; set it where volmon runs")


def _host_of(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and url.isprintable():
            return parts.hostname
    except ValueError:
        pass
    raise InputError("a URL starts with https:// or http://, and then a host")
