"""Each tenant's requests a second, counted in this process."""

import time

BURST_SECONDS = 2


class Rates:
    def __init__(self, default: float) -> None:
        self.default = default
        # Each holds tokens, and when they were counted.
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait(self, tenant: str, rate: float | None, count: int = 1) -> float:
        """Take `count` requests from the tenant's allowance, or give the seconds until it can."""
        rate = rate or self.default
        now = time.monotonic()
        most = max(1, rate * BURST_SECONDS)
        tokens, then = self._buckets.get(tenant, (most, now))
        tokens = min(most, tokens + (now - then) * rate)
        if tokens < 1:
            return (1 - tokens) / rate
        self._buckets[tenant] = tokens - count, now
        return 0
