// The clock of a player: playing, pausing and seeking, with one redraw for each screen refresh.

import { clamp, clock, h, select, setText } from "../common/dom.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const LONGEST_STEP = 0.25; // s, so that a tab that was hidden does not leap ahead
const JUMP = 5; // s

// Whoever reached a control with the Tab key means to work it by keyboard. Whoever clicked it does not.
let clicked = false;
addEventListener("pointerdown", () => (clicked = true), true);
addEventListener("keydown", (event) => (clicked &&= event.key !== "Tab"), true);

export class Transport {
  playing = false;

  /** `host` gives `draw()`, `ready(time)`, `onEnd()` and `step(sign)`, and may give `onMove()`, `snap(time)` and `skipGap(time)`. */
  constructor(host, signal) {
    Object.assign(this, { host, signal });
    this.button = h("button.primary.play", { onclick: () => this.play(!this.playing) }, "Play");
    this.speed = select(SPEEDS.map((speed) => [speed, `${speed}×`]), 1, { ariaLabel: "Speed" });
    this.clock = h("span.clock", { role: "timer" });
    document.addEventListener("keydown", (event) => this.#press(event), { signal });
  }

  /** Tells whether a key press is for the page, and not for the control that has the focus. */
  static isShortcut(event) {
    const typing = event.target.matches("textarea, input:not([type=range], [type=checkbox]), dialog *");
    const working = !clicked && event.target.matches(event.key === " " ? "select, button, summary, [type=checkbox]" : "select");
    return !(typing || working || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey);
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
    // Some browsers click the control with the focus when Space is let go.
    if (clicked && event.target.matches("select, button, summary, input")) event.target.blur();
  }

  span(start, end, time) {
    Object.assign(this, { start, end });
    this.seek(time);
  }

  seek(time) {
    const inside = clamp(time, this.start, this.end);
    this.time = this.host.snap?.(inside) ?? inside;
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
      const ahead = this.time + passed * this.speed.value;
      const next = Math.min(this.host.skipGap?.(ahead) ?? ahead, this.end);
      if (this.host.ready(next)) this.time = next;
      this.then = now;
      if (this.time >= this.end) this.host.onEnd();
      this.redraw();
    }
    setText(this.clock, clock(this.time));
    this.host.draw();
  }
}
