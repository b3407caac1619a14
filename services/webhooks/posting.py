"""One signed request to a receiver, at an address that has just been checked."""

import asyncio
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import httpx
from standardwebhooks import Webhook as Signer

from models.domain.types import InputError
from services.core import logs
from services.core.settings import Settings
from services.webhooks.addresses import allowed_addresses


@dataclass(frozen=True)
class Receipt:
    """This is how an attempt went. It succeeded if there is no error."""

    error: str | None
    response_status: int | None = None
    retry_after: float = 0


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _receipt(response: httpx.Response) -> Receipt:
    status = response.status_code
    if response.is_success:
        return Receipt(None, status)
    note = ", and redirects are not followed" if response.is_redirect else ""
    after = response.headers.get("retry-after", "")
    seconds = float(after) if after.isdecimal() else 0
    return Receipt(f"the receiver answered {status}{note}", status, seconds)


async def _post(
    url: httpx.URL, addresses: list[str], headers: dict[str, str], body: bytes, seconds: float
) -> Receipt:
    """Connect by address, so that no second lookup can give another. TLS checks the name.

    The deadline covers the whole exchange, which httpx's own timeouts do not. A bare transport
    takes no proxy from the environment and follows no redirect. The answer's body is never read.
    """
    extensions = {
        "sni_hostname": url.raw_host.decode(),
        "timeout": {"connect": seconds / min(len(addresses), 3)},
    }
    headers = headers | {"host": url.netloc.decode()}
    async with asyncio.timeout(seconds), httpx.AsyncHTTPTransport(verify=_tls()) as transport:
        for address in addresses:
            pinned = url.copy_with(host=address)
            request = httpx.Request(
                "POST", pinned, headers=headers, content=body, extensions=extensions
            )
            try:
                return _receipt(await transport.handle_async_request(request))
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                cause = str(error) or "timed out"
    return Receipt(f"could not connect: {cause}")


def post(settings: Settings, url: str, secret: str, message_id: str, body: str) -> Receipt:
    try:
        target = httpx.URL(url)
        addresses = allowed_addresses(target.raw_host.decode(), settings)
    except InputError as error:
        return Receipt(str(error))
    except (OSError, UnicodeError, httpx.InvalidURL):
        return Receipt("the host's name does not resolve")
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "user-agent": "offball",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Signer(secret).sign(message_id, now, body),
    }
    seconds = settings.webhook_seconds
    try:
        return asyncio.run(_post(target, addresses, headers, body.encode(), seconds))
    except TimeoutError:
        return Receipt(f"the receiver did not answer in {seconds:g} s")
    except (httpx.TransportError, OSError) as error:
        cause = logs.storable(str(error))[:200] or type(error).__name__
        return Receipt(f"the exchange broke off: {cause}")
