"""OpenID Connect's authorization code flow, with PKCE. Authlib checks the provider's ID token."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import HTTPException

from dateline.settings.openid import OpenIDSettings

_SECONDS = 10

_log = logging.getLogger("dateline")


async def begin(settings: OpenIDSettings) -> tuple[str, dict[str, str]]:
    """The provider's page, and what the browser must bring back: the state, the nonce and the code verifier."""
    with _failures_as_pages():
        made = await (await _client(settings)).create_authorization_url(settings.redirect_url)
    return made["url"], {name: made[name] for name in ("state", "nonce", "code_verifier")}


async def finish(settings: OpenIDSettings, code: str, kept: Mapping[str, str]) -> str:
    """The email address for which the provider vouches."""
    with _failures_as_pages():
        client = await _client(settings)
        token = await client.fetch_access_token(settings.redirect_url, code=code, code_verifier=kept["code_verifier"])
        claims = token["userinfo"] = await client.parse_id_token(token, kept["nonce"])
        if claims is None:
            raise _ProviderError("it sent no ID token")
        if "email" not in claims or not _is_verified(claims):
            claims = await client.userinfo(token=token)
    email = claims.get("email")
    # Outside ASCII, two addresses can have the same lower case.
    if not (isinstance(email, str) and email.isascii() and "@" in email and _is_verified(claims)):
        _log.warning("The OpenID provider confirmed no address; have it send the claims email and email_verified")
        raise HTTPException(403, "the provider did not confirm your email address; ask an administrator for a password")
    return email


def _is_verified(claims: Mapping[str, Any]) -> bool:
    """Microsoft Entra has a claim of its own, and Amazon Cognito sends a string."""
    return claims.get("email_verified", claims.get("xms_edov")) in (True, "true")


class _ProviderError(Exception):
    """Its message holds nothing secret."""


async def _client(settings: OpenIDSettings) -> Any:
    """Made for each use, since sign-ins are rare and the provider's keys change."""
    from authlib.integrations.starlette_client import OAuth

    issuer = settings.issuer.removesuffix("/")
    client = OAuth().register(
        "provider",
        client_id=settings.client_id,
        client_secret=settings.client_secret,
        server_metadata_url=f"{issuer}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "timeout": _SECONDS},
    )
    if str(named := (await client.load_server_metadata()).get("issuer")).removesuffix("/") != issuer:
        raise _ProviderError(f"it calls itself {named!r:.200}, which is not the issuer in the settings")
    return client


@contextmanager
def _failures_as_pages() -> Iterator[None]:
    """Only an error's kind is logged, since its text may quote a code or a token."""
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, _ProviderError) else type(error).__name__
        code = getattr(error, "error", None)
        _log.warning("Signing in through the OpenID provider failed: %s%s", cause, f" {code!r:.40}" if code else "")
        message = "signing in through the provider failed; try again, or ask whoever runs Dateline to look in its log"
        raise HTTPException(502, message) from None
