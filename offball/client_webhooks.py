"""The client's methods for webhooks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx

from offball.results import Json

Named = Mapping[str, Any] | str  # This is an answer that has an `id`, or the id alone.


def _id(one: Named) -> str:
    return quote(one if isinstance(one, str) else one["id"], safe="")


class WebhookMethods(ABC):
    @abstractmethod
    def request(self, method: str, path: str, **arguments: Any) -> httpx.Response: ...

    @abstractmethod
    def items(self, path: str, /, **query: Any) -> Iterator[Json]: ...

    def add_webhook(self, url: str, **fields: Any) -> Json:
        """Add an endpoint, and return it with its `secret`. `fields` are `events` and `name`."""
        return dict(self.request("POST", "/v1/webhooks", json={"url": url, **fields}).json())

    def webhooks(self) -> list[Json]:
        return list(self.items("/v1/webhooks"))

    def replace_webhook(self, webhook: Named, url: str, **fields: Any) -> Json:
        """Fields that are left out go back to their defaults. The secret stays."""
        body = {"url": url, **fields}
        return dict(self.request("PUT", f"/v1/webhooks/{_id(webhook)}", json=body).json())

    def delete_webhook(self, webhook: Named) -> None:
        self.request("DELETE", f"/v1/webhooks/{_id(webhook)}")

    def ping_webhook(self, webhook: Named) -> Json:
        """Queue a test event, and return its delivery."""
        return dict(self.request("POST", f"/v1/webhooks/{_id(webhook)}/ping").json())

    def deliveries(self, webhook: Named, **filters: str | None) -> list[Json]:
        """List an endpoint's deliveries, newest first. The filters are `status` and `type`."""
        return list(self.items(f"/v1/webhooks/{_id(webhook)}/deliveries", **filters))

    def retry_delivery(self, webhook: Named, delivery: Named) -> Json:
        path = f"/v1/webhooks/{_id(webhook)}/deliveries/{_id(delivery)}/retry"
        return dict(self.request("POST", path).json())
