// The clock of a player: playing, pausing and seeking, with one redraw for each screen refresh.

import { clamp, clock, h, select, setText } from "../common/dom.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const LONGEST_STEP = 0.25; // s, so that a tab that was hidden does not leap ahead
const JUMP = 5; // s

export class Transport {
  playing = false;

  /** `host` gives `draw()`, `ready(time)`, `onMove()`, `onEnd()` and `step(sign)`. */
  constructor(host, signal) {
    Object.assign(this, { host, signal });
    this.button = h("button.primary.play", { onclick: () => this.play(!this.playing) }, "Play");
    this.speed = select(SPEEDS.map((speed) => [speed, `${speed}×`]), 1, { ariaLabel: "Speed" });
    this.clock = h("span.clock", { role: "timer" });
    document.addEventListener("keydown", (event) => this.#press(event), { signal });
  }

  /** Tells whether a key press is for the page, and not for the control that has the focus. */
  static isShortcut(event) {
    const typing = event.target.matches("select, textarea, input:not([type=range], [type=checkbox])");
    const clicking = event.key === " " && event.target.matches("button, summary, [type=checkbox]");
    return !(typing || clicking || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
  }

  #press(event) {
    if (!Transport.isShortcut(event)) return;
    const sign = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === " ") this.play(!this.playing);
    else if (sign && event.shiftKey) this.seek(this.time + sign * JUMP);
    else if (sign) {
      this.play(false);
      this.host.step(sign);
    } else return;
    event.preventDefault();
  }

  span(start, end, time) {
    Object.assign(this, { start, end });
    this.seek(time);
  }

  seek(time) {
    this.time = clamp(time, this.start, this.end);
    this.host.onMove?.();
    this.redraw();
  }

  play(playing) {
    if (playing === this.playing) return;
    [this.playing, this.then] = [playing, null];
    setText(this.button, playing ? "Pause" : "Play");
    this.seek(playing && this.time >= this.end ? this.start : this.time);
  }

  redraw() {
    this.pending ||= requestAnimationFrame((now) => this.#tick(now));
  }

  #tick(now) {
    this.pending = null;
    if (this.signal.aborted || this.time === undefined) return;
    if (this.playing) {
      const passed = Math.min((now - (this.then ?? now)) / 1000, LONGEST_STEP);
      const next = Math.min(this.time + passed * this.speed.value, this.end);
      if (this.host.ready(next)) this.time = next;
      this.then = now;
      if (this.time >= this.end) this.host.onEnd();
      this.redraw();
    }
    setText(this.clock, clock(this.time));
    this.host.draw();
  }
}
