"""Where messages go. Secrets are named here, and read from the environment when needed."""

import os
import re
from email.utils import getaddresses
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from volmon.alerts.alert import Severity
from volmon.errors import InputError
from volmon.settings import ANY_CASE, ConfigPath, Settings

_USUAL_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        # Not echoed: the likeliest mistake is the secret itself.
        raise ValueError("must be the name of an environment variable; put the secret in that")
    return name


def _address(typed: str) -> str:
    addresses = [address for _, address in getaddresses([typed])]
    is_one = len(addresses) == 1 and re.fullmatch(r"[\w.+'=%&#/-]+@[\w.-]+", addresses[0], re.ASCII)
    if not (is_one and typed.isprintable() and addresses[0] in typed):
        raise ValueError(f"must be an address such as desk@example.com, got {typed!r}")
    return typed


VariableName = Annotated[str, AfterValidator(_variable_name)]
Address = Annotated[str, AfterValidator(_address)]
MinimumSeverity = Annotated[Severity, ANY_CASE]


def read_secret(variable: str, key: str) -> str:
    """The variable's value. `key` is the setting that names it."""
    secret = os.environ.get(variable, "")
    if not secret:
        # Anything else could be the secret itself, typed where its variable's name belongs.
        named = variable if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", variable) else "a variable"
        raise InputError(f"{key} names {named}, which is not set; set that environment variable")
    return secret


class OAuthSettings(Settings):
    """An application that is registered with Microsoft Entra."""

    tenant: str
    client_id: str = Field(min_length=1)
    client_secret_env: VariableName = "VOLMON_OAUTH_SECRET"
    # A national cloud has its own of each.
    authority: str = "https://login.microsoftonline.com"
    scope: str = "https://outlook.office365.com/.default"

    @field_validator("tenant")
    @classmethod
    def _require_bare_tenant(cls, tenant: str) -> str:
        if not re.fullmatch(r"\w[\w.-]*", tenant, re.ASCII):
            raise ValueError("must be your directory's ID, or its domain, such as example.com")
        return tenant

    @field_validator("authority")
    @classmethod
    def _require_bare_origin(cls, authority: str) -> str:
        if not re.fullmatch(r"https://[\w.-]+(:\d+)?/?", authority):
            raise ValueError("must be https:// and a host; the tenant has its own key")
        return authority.rstrip("/")


class EmailSettings(Settings):
    host: str
    port: int | None = Field(default=None, ge=1, le=65535)
    security: Annotated[Literal["starttls", "tls", "none"], ANY_CASE] | None = None
    ca_file: ConfigPath | None = None  # trusted in place of the system's authorities
    username: str | None = None
    password_env: VariableName = "VOLMON_SMTP_PASSWORD"
    oauth: OAuthSettings | None = None  # in place of the password
    sender: Address = Field(alias="from")
    to: tuple[Address, ...]
    min_severity: MinimumSeverity = Severity.INFO

    @property
    def transport(self) -> str:
        return self.security or ("tls" if self.port == _USUAL_PORTS["tls"] else "starttls")

    @property
    def server(self) -> tuple[str, int]:
        return self.host, self.port or _USUAL_PORTS[self.transport]

    @property
    def recipients(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(address for _, address in getaddresses(self.to)))

    @field_validator("host")
    @classmethod
    def _require_bare_host(cls, host: str) -> str:
        if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[\da-fA-F]*(:[\da-fA-F]*){2,7}", host):
            raise ValueError("must be a name such as smtp.example.com; the port has its own key")
        return host

    @field_validator("to", mode="before")
    @classmethod
    def _split_lines_of_addresses(cls, to: object) -> object:
        lines = [to] if isinstance(to, str) else to
        if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
            return to
        # At commas and semicolons, except inside a quoted name.
        parts = [part for line in lines for part in re.findall(r'(?:"[^"]*"|[^,;])+', line)]
        if addresses := [part for part in parts if part.strip()]:
            return addresses
        raise ValueError("must hold at least one address")

    @model_validator(mode="after")
    def _protect_the_password(self) -> Self:
        if self.username and self.security == "none":
            raise ValueError(
                "has a username with security: none, which would send the password unencrypted; "
                "use starttls or tls"
            )
        if "password_env" in self.model_fields_set and not self.username:
            raise ValueError("has a password_env but no username; add the username")
        if self.oauth and not self.username:
            raise ValueError("has oauth but no username; add the address of the mailbox that sends")
        if self.oauth and "password_env" in self.model_fields_set:
            raise ValueError("has both oauth and password_env; remove password_env")
        return self


class ChatSettings(Settings):
    name: str = Field(min_length=1)
    url_env: VariableName
    min_severity: MinimumSeverity = Severity.INFO
