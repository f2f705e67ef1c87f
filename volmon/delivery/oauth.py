"""An application's token for Microsoft 365, by the client-credentials flow, through msal."""

from typing import Any

from volmon.delivery.deadline import within
from volmon.delivery.settings import OAuthSettings, read_secret
from volmon.errors import VolmonError
from volmon.masking import masked
from volmon.text import one_line

TIMEOUT_SECONDS = 30.0


class NoTokenError(VolmonError):
    """No mail can be sent for now. The message holds no secret."""


class Tokens:
    def __init__(self, settings: OAuthSettings) -> None:
        self._settings = settings
        key = "alerts.email.oauth.client_secret_env"
        self._secret = read_secret(settings.client_secret_env, key).strip()
        self._application: Any = None

    def current(self) -> str:
        """msal keeps a token until it is about to expire. Raises NoTokenError."""
        authority = self._settings.authority
        try:
            answer = within(TIMEOUT_SECONDS, self._ask)
        except Exception as error:  # msal lets anything through, and may quote the reply
            raise NoTokenError(
                f"no token came from {authority} ({type(error).__name__}); "
                "check alerts.email.oauth.tenant and the connection"
            ) from None
        if token := answer.get("access_token"):
            return str(token)
        why = masked(str(answer.get("error_description") or answer.get("error")), [self._secret])
        raise NoTokenError(
            f"{authority} refused a token ({one_line(why)[:200]}); check alerts.email.oauth, "
            f"and that the secret in {self._settings.client_secret_env} has not expired"
        )

    def _ask(self) -> dict[str, object]:
        import msal

        settings = self._settings
        # Made on first use, as making it is already a request.
        self._application = self._application or msal.ConfidentialClientApplication(
            settings.client_id,
            self._secret,
            authority=f"{settings.authority}/{settings.tenant}",
            instance_discovery=False,  # no host is asked but the configured one
            timeout=TIMEOUT_SECONDS,
        )
        return dict(self._application.acquire_token_for_client([settings.scope]))
