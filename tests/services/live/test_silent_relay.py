import asyncio

from redis.asyncio import Redis

from services.live import relay
from testkit.outages import proxy


def test_a_listener_leaves_a_connection_that_went_silent(back_end_settings, monkeypatch):
    async def listen_through_a_silence():
        listener = relay.Relay(broker.url, lambda *_: heard.set())
        await listener.listen("quiet")
        broker.silent = True
        async with Redis.from_url(url) as direct, asyncio.timeout(30):
            await direct.publish(f"{relay.PREFIX}quiet", b"\x90")  # The connection stays mute.
            await asyncio.sleep(0.5)
            broker.silent = False
            while not heard.is_set():
                await direct.publish(f"{relay.PREFIX}quiet", b"\x90")  # This is an empty list.
                await asyncio.sleep(0.05)
        await listener.close()

    monkeypatch.setattr(relay, "_TIMEOUT", 0.2)
    url = back_end_settings("postgres")["OFFBALL_BROKER_URL"]
    heard = asyncio.Event()
    with proxy(url) as broker:
        asyncio.run(listen_through_a_silence())
    assert heard.is_set()
