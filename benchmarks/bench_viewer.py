"""The viewer in headless Chromium on a whole match, and the routes behind its pictures."""

import itertools
import threading

import numpy as np

from benchmarks.support import data
from benchmarks.support.harness import report, seconds, service
from offball.client import Client, Json
from testkit.browser import Tab, chromium

PLAY, DRAG = 22, 5  # s; playing crosses two windows of the playback route
START = 455

# Notes each time that a map reaches a canvas, if its pixels differ from the last one's.
WATCH = """
window.shown = [];
const put = CanvasRenderingContext2D.prototype.putImageData;
let last;
CanvasRenderingContext2D.prototype.putImageData = function (image, ...rest) {
  let sum = 0;
  for (const pixel of new Int32Array(image.data.buffer)) sum = (Math.imul(sum, 31) + pixel) | 0;
  if (sum !== last) shown.push(performance.now());
  last = sum;
  return put.call(this, image, ...rest);
};
"""


def _rate(tab: Tab, what: str, target: str, more: str = "") -> None:
    times = np.array(tab.page.evaluate("shown.splice(0)")) / 1000
    each_second = np.histogram(times, np.arange(times[0], times[-1]))[0]
    mean = (len(times) - 1) / (times[-1] - times[0])
    report(what, f"{mean:.0f} maps a second, {each_second.min()} in the worst{more}", target)


def _open(tab: Tab, match: Json, model: str) -> None:
    tab.page.goto(tab.client.link(match["id"], period=2, time=START, model=model))
    tab.page.reload()
    tab.page.locator(".ranking li").first.wait_for()
    tab.page.evaluate("shown.length = 0")


def _play(tab: Tab, match: Json) -> None:
    _open(tab, match, "ppcf")
    tab.page.keyboard.press("Space")
    tab.page.wait_for_timeout(1000 * PLAY)
    tab.page.keyboard.press("Space")
    minutes, rest = tab.page.get_by_role("timer").inner_text().split(":")
    pace = (60 * int(minutes) + float(rest) - START) / PLAY
    _rate(tab, f"play a match of {match['frames']:,} frames", "50", f", at {pace:.2f}× real time")


def _drag(tab: Tab, match: Json, model: str) -> None:
    _open(tab, match, model)
    row = tab.client.tracking(match["id"], period=2, start=START, end=START).row(0, named=True)
    x, y = tab.pixel(match, row["Away_7_x"], row["Away_7_y"])
    tab.page.mouse.move(x, y)
    tab.page.mouse.down()
    threading.Timer(DRAG, (over := threading.Event()).set).start()
    for turn in itertools.takewhile(lambda _: not over.is_set(), itertools.count(0, 0.1)):
        tab.page.mouse.move(x + 60 * np.sin(turn), y + 60 * (1 - np.cos(turn)))
    tab.page.mouse.up()
    _rate(tab, f"drag a player, {model}", "20")


def _routes(client: Client, match_id: str) -> None:
    path, times = f"/v1/matches/{match_id}", itertools.count(100, 20)

    def window() -> Json:
        start = next(times)
        return {"start": start, "end": start + 10}

    calls = {
        "10 s of playback, every frame": lambda: client.playback(
            match_id, model="ppcf", **window()
        ),
        "a map as PNG": lambda: client.get(f"{path}/maps/ppcf", time=next(times), format="png"),
        "a map as SVG": lambda: client.get(f"{path}/maps/ppcf", time=next(times), format="svg"),
        "a ball sequence as PNG": lambda: client.get(f"{path}/sequence", **window()),
    }
    for what, call in calls.items():
        report(what, f"{1000 * seconds(call, 5):.0f} ms")
    clip = {"match_id": match_id, "model": "ppcf"}
    took = seconds(lambda: client.wait(client.run("clip", **clip, **window())), 1)
    report("a clip of 10 s as GIF", f"{took:.1f} s")


def main() -> None:
    with service() as running:
        client = running.client
        match = client.match(client.wait(client.upload("soccer", *data.whole_match()))["match_id"])
        client.wait(client.run("maps", match_id=match["id"], model="ppcf", frames="all"))
        client.wait(client.run("maps", match_id=match["id"], model="bimos"))
        _routes(client, match["id"])
        with chromium() as browser:
            tab = Tab(browser, client)
            tab.page.add_init_script(WATCH)
            tab.sign_in()
            _play(tab, match)
            for model in ("ppcf", "bimos"):
                _drag(tab, match, model)
            assert not tab.errors, tab.errors
