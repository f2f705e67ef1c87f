"""config.yaml, read into the settings classes of the packages that use them."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field, ValidationError, ValidationInfo, field_validator

from volmon.alerts.alert import FILE_CHANNEL
from volmon.alerts.settings import DigestSettings
from volmon.analysis.settings import ModelSettings, ShockSettings
from volmon.delivery.settings import ChatSettings, EmailSettings, VariableName
from volmon.errors import InputError
from volmon.limits.settings import LimitSettings
from volmon.market.catalogue import Catalogue, Crisis, Event, load_catalogue
from volmon.market.symbols import BySymbol, is_same, key_of
from volmon.market.timetable import DELAY_MINUTES
from volmon.market.volatility_indices import indices_among, volatility_index_of
from volmon.portfolios.stress.moves import Scenario, find_market, sizes_by_symbol
from volmon.risk.instruments import IN_MONEY
from volmon.settings import ONE_OR_MORE, ConfigPath, Settings, explain
from volmon.sources.announcements import Place
from volmon.sources.decoding import decode
from volmon.sources.portfolios import PortfolioSettings
from volmon.sources.settings import MarketSettings
from volmon.text import suggest

MAX_CONFIG_BYTES = 1_000_000


def _repeated(names: Iterable[str]) -> str | None:
    counts = Counter(map(key_of, names))
    return next((name for name, times in counts.items() if times > 1), None)


class AlertSettings(ShockSettings, DigestSettings):
    emails_per_year: float | None = Field(default=None, gt=0, le=365)
    dashboard_url: str | None = None
    email: EmailSettings | None = None
    channels: Annotated[tuple[ChatSettings, ...], ONE_OR_MORE] = ()
    heartbeat_url_env: VariableName | None = None

    @field_validator("dashboard_url")
    @classmethod
    def _require_an_address(cls, url: str) -> str:
        if not re.fullmatch(r"(https?|file)://\S+", url, re.IGNORECASE):
            raise ValueError("must be an address such as https://intranet.example.com/volmon/")
        return url

    @field_validator("channels")
    @classmethod
    def _require_distinct_names(cls, channels: tuple[ChatSettings, ...]) -> object:
        if name := _repeated(["email", FILE_CHANNEL, *(channel.name for channel in channels)]):
            raise ValueError(f"must each have their own name, and {name.lower()} is taken")
        return channels


class Config(Settings):
    markets: Annotated[tuple[MarketSettings, ...], ONE_OR_MORE]
    portfolios: Annotated[tuple[PortfolioSettings, ...], ONE_OR_MORE] = ()
    crises: Annotated[tuple[Crisis, ...], ONE_OR_MORE] = ()
    scenarios: Annotated[tuple[Scenario, ...], ONE_OR_MORE] = ()
    limits: Annotated[tuple[LimitSettings, ...], ONE_OR_MORE] = ()
    lead: str | None = None
    state_dir: ConfigPath = Field(default=Path("state"), validate_default=True)
    output_dir: ConfigPath = Field(default=Path("output"), validate_default=True)
    model: ModelSettings = Field(default_factory=ModelSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    delay_minutes: int = Field(default=DELAY_MINUTES, ge=0, le=7 * 24 * 60)
    intraday_minutes: int | None = Field(default=None, ge=1, le=24 * 60)
    events: Annotated[tuple[Event, ...], ONE_OR_MORE] = ()
    announcements: Annotated[tuple[Place, ...], ONE_OR_MORE] = Field(default=(), repr=False)

    _origin: tuple[Path, bytes] = (Path(), b"")

    @property
    def origin(self) -> tuple[Path, bytes]:
        """Its file, and what that held when it was read."""
        return self._origin

    @property
    def catalogue(self) -> Catalogue:
        return load_catalogue(self.crises, self.events)

    @property
    def cache_dir(self) -> Path:
        return self.state_dir / "cache"

    @property
    def dashboard(self) -> str | Path:
        """Where a message sends its reader."""
        return self.alerts.dashboard_url or (self.output_dir / "index.html").absolute()

    def market(self, typed: str) -> MarketSettings:
        """The watched market with this symbol or name, in either case."""
        for settings in self.markets:
            if is_same(typed, settings.symbol) or is_same(typed, settings.market.name):
                return settings
        remedy = suggest(typed, (market.symbol for market in self.markets))
        raise InputError(f"{typed!r} is not a watched market; {remedy}")

    def delay_of(self, market: MarketSettings) -> timedelta:
        minutes = market.delay_minutes
        return timedelta(minutes=self.delay_minutes if minutes is None else minutes)

    @field_validator("markets")
    @classmethod
    def _require_distinct_markets(cls, markets: tuple[MarketSettings, ...]) -> object:
        if not markets:
            raise ValueError("must list at least one market, such as `- ^GSPC`")
        if symbol := _repeated(market.symbol for market in markets):
            raise ValueError(f"lists {symbol} twice; remove one, or give it another symbol")
        for each in (each for each in markets if each.volatility_index):
            if not volatility_index_of(each.market, indices_among(m.market for m in markets)):
                raise ValueError(
                    f"has {each.volatility_index!r} as {each.symbol}'s volatility_index; "
                    "add it to the markets, with kind: volatility_index"
                )
        return markets

    @field_validator("portfolios")
    @classmethod
    def _require_own_names_and_watched_positions(
        cls, portfolios: tuple[PortfolioSettings, ...], info: ValidationInfo
    ) -> object:
        symbols = [market.symbol for market in info.data.get("markets", ())]
        if name := _repeated([*symbols, *(portfolio.name for portfolio in portfolios)]):
            raise ValueError(f"must each have their own name, and {name} is taken")
        watched = set(map(key_of, symbols))
        for portfolio in portfolios:
            for line in portfolio.positions:
                if not (key_of((typed := line.at("")).symbol) in watched or typed.is_currency):
                    remedy = suggest(line.symbol, symbols, otherwise="add it to them")
                    raise ValueError(
                        f"has {line.symbol[:60]!r} in {portfolio.name}, which is not one of the "
                        f"markets; {remedy}"
                    )
        return portfolios

    @field_validator("scenarios")
    @classmethod
    def _require_moves_that_fit(
        cls, scenarios: tuple[Scenario, ...], info: ValidationInfo
    ) -> object:
        if name := _repeated(each.name for each in scenarios):
            raise ValueError(f"must each have their own name, and {name} is taken")
        markets = [each.market for each in info.data.get("markets", ())]
        has_files = any(each.file for each in info.data.get("portfolios", ()))
        for scenario in scenarios if markets else ():
            # A positions file may add the others.
            moves = [
                m for m in scenario.moves if not has_files or find_market(m.typed_symbol, markets)
            ]
            try:
                sizes_by_symbol(moves, markets)
            except InputError as error:
                raise ValueError(f"has {scenario.name}, where {error}") from None
        return scenarios

    @field_validator("limits")
    @classmethod
    def _require_limits_that_fit(
        cls, limits: tuple[LimitSettings, ...], info: ValidationInfo
    ) -> object:
        if not {"markets", "portfolios", "crises", "scenarios"} <= info.data.keys():
            return limits  # their own fault is the one to report
        subjects = {each.name: IN_MONEY for each in info.data["portfolios"]}
        subjects |= {each.symbol: each.position for each in info.data["markets"]}
        for entry in limits:
            entry.check(subjects)
            funds = [each for each in info.data["portfolios"] if entry.covers(each.name)]
            if entry.relative_value_at_risk_above and not all(each.benchmark for each in funds):
                raise ValueError(f"has a relative VaR for {entry.subject}; give it a benchmark")
            names = [
                e.name
                for e in (*info.data["scenarios"], *load_catalogue(info.data["crises"]).crises)
            ]
            if entry.scenario and key_of(entry.scenario) not in map(key_of, names):
                remedy = suggest(entry.scenario, names)
                raise ValueError(
                    f"has {entry.scenario[:60]!r}, which is no scenario or crisis; {remedy}"
                )
        return limits

    @field_validator("lead")
    @classmethod
    def _require_a_watched_lead(cls, lead: str, info: ValidationInfo) -> str:
        symbols = BySymbol({each.symbol: each.symbol for each in info.data.get("markets", ())})
        if lead not in symbols:
            remedy = suggest(lead, symbols.values())
            raise ValueError(f"must be one of the markets, got {lead!r}; {remedy}")
        return str(symbols[lead])

    @field_validator("model", mode="before")
    @classmethod
    def _accept_a_bare_name(cls, model: object) -> object:
        return {"name": model} if isinstance(model, str) else model


class _TextLoader(yaml.BaseLoader):
    """Keeps every value as typed, so that ON, NO and 0700 stay symbols; pydantic converts."""

    def construct_scalar(self, node: yaml.ScalarNode) -> Any:
        is_blank = node.value in ("", "~", "null", "Null", "NULL")
        return None if is_blank else super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value.isdigit():  # inside braces, 2,000,000 is a value and two keys
                line = key.start_mark.line + 1
                raise InputError(f"line {line} has a number with commas; write it as 2000000")
            if key.value in seen:
                raise InputError(
                    f"line {key.start_mark.line + 1} repeats the key {key.value!r}; keep one"
                )
            seen.add(key.value)
        return mapping


def load_config(path: Path, content: bytes | None = None) -> Config:
    """Raises InputError, naming the file, the key and the remedy. `content` is the file's."""
    try:
        content = content or _read(path)
        given = _parse(decode(content).replace("\xa0", " "))  # as pasted from a web page
        config = Config.model_validate(given, context={"folder": path.absolute().parent})
        config._origin = path.absolute(), content
        return config
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error)}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{error.strerror}; write one with `volmon init`, or name yours with --config"
        ) from None
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"is over the limit of {MAX_CONFIG_BYTES // 10**6} MB; is it the config?")
    return content


def _parse(text: str) -> dict[str, Any]:
    try:
        given = yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        # The line itself is not quoted, in case it holds a secret.
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"line {line} is not valid YAML ({error.problem}); indent with spaces, not tabs, "
            "and put text that holds a colon or starts with punctuation in 'single quotes'"
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError("is not a YAML file; `volmon init` writes an example") from None
    if not isinstance(given, dict):
        raise InputError("must hold `key: value` lines, starting with markets:; see `volmon init`")
    return given
