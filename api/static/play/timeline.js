// A period's values and events over time, to read by hovering and to seek in.

import { clamp, clock, floorIndex, h, onResize, paint, percent, setText, teamName } from "../common/dom.js";
import { eventName, isChance } from "./events.js";

const [TOP, BOTTOM] = [20, 30]; // pixels for events, and below for events and times
const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 86400]; // s
const SNAP = { mouse: 4, touch: 12 }; // pixels within which a click finds a peak or an event
const DRAG = { mouse: 4, touch: 10 }; // pixels sideways, after which a press has become a drag
const FONT = "11px system-ui, sans-serif";

const pointerOf = (event) => (event.pointerType === "mouse" ? "mouse" : "touch");

/** For each column of pixels, how far the home team's area rises and the away team's falls. */
function columns(series, scale, width, toX) {
  const [home, away, count] = [0, 0, 0].map(() => new Float32Array(Math.ceil(width) + 1));
  series.time.forEach((time, row) => {
    if (series.in_play?.[row] === false) return;
    const [value, isHome] = [series.team_value[row], series.attacking_team[row] === "home"];
    // Each value lasts until the next, unless play stops between them.
    const until = Math.min(series.time[row + 1] ?? time, time + 1);
    for (let x = Math.floor(toX(time)); x <= toX(until); x++) {
      if (scale.two_sided) home[x] += (isHome ? value : 1 - value) - 0.5;
      else (isHome ? home : away)[x] = Math.max((isHome ? home : away)[x], value);
      count[x]++;
    }
  });
  if (!scale.two_sided) return { home, away };
  const lead = home.map((sum, x) => sum / (count[x] || 1));
  return { home: lead.map((value) => Math.max(value, 0)), away: lead.map((value) => Math.max(-value, 0)) };
}

function stoppages({ time, in_play: live }) {
  return (live ?? []).flatMap((inPlay, row) => (inPlay ? [] : [[time[row], Math.min(time[row + 1] ?? time[row], time[row] + 1)]]));
}

export class Timeline {
  constructor({ legend, match, api }, onSeek) {
    Object.assign(this, { legend, match, onSeek });
    this.canvas = h("canvas", { ariaHidden: "true" });
    // The slider is the playhead, and serves the keyboard. It would seek as soon as a scrolling finger touched it.
    this.slider = h("input", { type: "range", step: "any", ariaLabel: "Time" });
    this.slider.oninput = () => onSeek(this.slider.valueAsNumber);
    [this.tip, this.hair] = [h("span.tip", { hidden: true }), h("span.hair", { hidden: true })];
    const handlers = {
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#move(event),
      onpointerup: (event) => this.#release(event),
      onlostpointercapture: () => (this.pressed = null),
      onpointerleave: () => (this.tip.hidden = this.hair.hidden = true),
    };
    this.node = h("div.timeline", handlers, this.canvas, this.slider, this.hair, this.tip);
    onResize(this.canvas, () => this.#draw(), api.signal);
  }

  /** `index` is the period's FrameIndex. */
  show(period, index, events, series, scale) {
    Object.assign(this, { period, index, events, series, scale, shown: null });
    Object.assign(this.slider, { min: period.start, max: period.end });
    this.#draw();
  }

  set time(time) {
    if (time === this.shown) return;
    this.shown = time;
    this.slider.value = time;
    this.slider.ariaValueText = clock(time, 0);
  }

  #press(event) {
    if (event.button || !event.isPrimary) return;
    this.pressed = { x: event.clientX };
    this.node.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const { pressed, period } = this;
    if (!period) return;
    if (pressed) pressed.dragged ||= Math.abs(event.clientX - pressed.x) >= DRAG[pointerOf(event)];
    const target = this.#target(event, !pressed?.dragged);
    if (pressed?.dragged) this.onSeek(target.time);
    else if (pointerOf(event) === "touch") return;
    const x = ((target.time - period.start) / (period.end - period.start || 1)) * this.node.clientWidth;
    setText(this.tip, [clock(target.time), target.event && eventName(target.event), this.#reading(target.time)].filter(Boolean).join(" · "));
    this.tip.hidden = this.hair.hidden = false;
    this.hair.style.left = `${x}px`;
    this.tip.style.left = `${clamp(x - this.tip.offsetWidth / 2, 0, this.node.clientWidth - this.tip.offsetWidth)}px`;
  }

  #release(event) {
    if (this.pressed && !this.pressed.dragged) this.onSeek(this.#target(event, true).time);
  }

  /** Gives the moment under the pointer. If it `snaps`, that is a nearby event in the outer lanes and a peak between them. */
  #target(pointer, snaps) {
    const [box, { start, end }, { series }] = [this.node.getBoundingClientRect(), this.period, this];
    const time = start + clamp((pointer.clientX - box.left) / box.width, 0, 1) * (end - start);
    if (!snaps) return { time };
    const reach = (SNAP[pointerOf(pointer)] / box.width) * (end - start);
    const y = pointer.clientY - box.top;
    const team = y < (TOP + box.height - BOTTOM) / 2 ? "home" : "away";
    if (y < TOP || y > box.height - BOTTOM) {
      const inLane = (event) => (event.team ?? "home") === team && !event.unseen && y < box.height - BOTTOM / 2;
      const near = this.events.filter((event) => inLane(event) && Math.abs(event.time - time) <= reach);
      const [event] = near.sort((a, b) => isChance(b) - isChance(a) || Math.abs(a.time - time) - Math.abs(b.time - time));
      return event ? { time: event.time, event } : { time };
    }
    if (!series || this.scale.two_sided) return { time };
    let peak;
    for (let row = floorIndex(series.time, time - reach) + 1; series.time[row] <= time + reach; row++) {
      const drawn = series.attacking_team[row] === team && series.in_play?.[row] !== false;
      if (drawn && !(series.team_value[row] <= series.team_value[peak])) peak = row;
    }
    return { time: series.time[peak] ?? time };
  }

  #reading(time) {
    const { series } = this;
    if (this.index.nearest(time) === undefined) return "no tracking";
    const row = series ? floorIndex(series.time, time) : -1;
    if (row < 0 || time - series.time[row] > 1) return null;
    if (series.in_play?.[row] === false) return "not in play";
    return `${teamName(this.match, series.attacking_team[row])} ${percent(series.team_value[row])}`;
  }

  #draw() {
    if (!this.period) return;
    const { start, end } = this.period;
    const { teams, lines } = this.legend;
    paint(this.canvas, (context, width, height) => {
      const toX = (time) => ((time - start) / (end - start || 1)) * width;
      const [middle, half] = [(TOP + height - BOTTOM) / 2, (height - BOTTOM - TOP) / 2];
      for (const [spans, globalAlpha] of [[stoppages(this.series ?? {}), 0.1], [this.index.gaps, 0.3]]) {
        context.beginPath();
        for (const [from, to] of spans) context.rect(toX(from), middle - half, toX(to) - toX(from), 2 * half);
        Object.assign(context, { fillStyle: lines, globalAlpha }).fill();
      }
      if (this.series) this.#drawValues(context, width, toX, middle, half);
      Object.assign(context, { fillStyle: lines, globalAlpha: 0.4 }).fillRect(0, middle, width, 1);
      for (const event of this.events) {
        const [x, y] = [toX(event.time), event.team === "away" ? height - BOTTOM + 7 : TOP - 8];
        Object.assign(context, { fillStyle: teams[event.team] ?? lines, globalAlpha: isChance(event) ? 1 : 0.3 });
        context.beginPath();
        isChance(event) ? context.arc(x, y, 5, 0, 2 * Math.PI) : context.rect(x, y - 3, 1, 6);
        context.fill();
      }
      Object.assign(context, { fillStyle: lines, globalAlpha: 1, font: FONT, textAlign: "center" });
      const tick = TICKS.find((seconds) => toX(start + seconds) >= 60) ?? end - start;
      for (let time = Math.ceil(start / tick) * tick; time <= end; time += tick) {
        context.fillText(clock(time, 0), clamp(toX(time), 16, width - 16), height - 3);
      }
    });
  }

  #drawValues(context, width, toX, middle, half) {
    const sides = columns(this.series, this.scale, width, toX);
    const most = Math.max(...sides.home, ...sides.away) || 1;
    for (const [team, sign] of [["home", -1], ["away", 1]]) {
      const fillStyle = this.legend.teams[team];
      context.beginPath();
      context.moveTo(0, middle);
      sides[team].forEach((value, x) => context.lineTo(x, middle + (sign * half * value) / most));
      context.lineTo(width, middle);
      Object.assign(context, { fillStyle, globalAlpha: 0.6 }).fill();
      context.fillRect(0, middle + sign * half, width, 0.5);
      const edge = [percent(this.scale.two_sided ? 0.5 + most : most), 6, middle + sign * (half - 7) + 4];
      Object.assign(context, { globalAlpha: 1, font: `bold ${FONT}`, textAlign: "left", strokeStyle: "white", lineWidth: 3 }).strokeText(...edge);
      context.fillText(...edge);
    }
  }
}
