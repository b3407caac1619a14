// A period's values and events over time, with a slider on top for scrubbing.

import { clamp, clock, h, onResize, paint } from "../common/dom.js";

const [TOP, BOTTOM] = [20, 30]; // pixels for events, and below for events and times
const TICKS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 86400]; // s

export const isChance = (event) => ["shot", "goal", "own_goal"].includes(event.Action);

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

function shadeStoppages(context, { time, in_play: live }, toX, colour, top, height) {
  context.beginPath();
  live?.forEach((inPlay, row) => {
    const until = Math.min(time[row + 1] ?? time[row], time[row] + 1);
    if (!inPlay) context.rect(toX(time[row]), top, toX(until) - toX(time[row]), height);
  });
  Object.assign(context, { fillStyle: colour, globalAlpha: 0.12 }).fill();
}

export class Timeline {
  constructor({ legend, api }, onSeek) {
    this.legend = legend;
    this.canvas = h("canvas", { ariaHidden: "true" });
    this.slider = h("input", { type: "range", step: "any", ariaLabel: "Time" });
    this.slider.oninput = () => onSeek(this.slider.valueAsNumber);
    this.node = h("div.timeline", {}, this.canvas, this.slider);
    onResize(this.canvas, () => this.#draw(), api.signal);
  }

  show(period, events, series, scale) {
    Object.assign(this, { period, events, series, scale, shown: null });
    Object.assign(this.slider, { min: period.start, max: period.end });
    this.#draw();
  }

  set time(time) {
    if (time === this.shown) return;
    this.shown = time;
    this.slider.value = time;
    this.slider.ariaValueText = clock(time, 0);
  }

  #draw() {
    if (!this.period) return;
    const { start, end } = this.period;
    const { teams, lines } = this.legend;
    paint(this.canvas, (context, width, height) => {
      const toX = (time) => ((time - start) / (end - start || 1)) * width;
      const [middle, half] = [(TOP + height - BOTTOM) / 2, (height - BOTTOM - TOP) / 2];
      if (this.series) {
        shadeStoppages(context, this.series, toX, lines, middle - half, 2 * half);
        const sides = columns(this.series, this.scale, width, toX);
        const gain = half / (Math.max(...sides.home, ...sides.away) || 1);
        for (const [team, sign] of [["home", -1], ["away", 1]]) {
          context.beginPath();
          context.moveTo(0, middle);
          sides[team].forEach((value, x) => context.lineTo(x, middle + sign * gain * value));
          context.lineTo(width, middle);
          Object.assign(context, { fillStyle: teams[team], globalAlpha: 0.55 }).fill();
        }
      }
      Object.assign(context, { fillStyle: lines, globalAlpha: 0.4 }).fillRect(0, middle, width, 1);
      for (const event of this.events) {
        const [x, y] = [toX(event.time), event.team === "away" ? height - BOTTOM + 7 : TOP - 8];
        Object.assign(context, { fillStyle: teams[event.team] ?? lines, globalAlpha: isChance(event) ? 1 : 0.45 });
        context.beginPath();
        isChance(event) ? context.arc(x, y, 5, 0, 2 * Math.PI) : context.rect(x, y - 3, 1, 6);
        context.fill();
      }
      Object.assign(context, { fillStyle: lines, globalAlpha: 1, font: "11px system-ui, sans-serif", textAlign: "center" });
      const tick = TICKS.find((seconds) => toX(start + seconds) >= 70) ?? end - start;
      for (let time = Math.ceil(start / tick) * tick; time <= end; time += tick) {
        context.fillText(clock(time, 0), clamp(toX(time), 16, width - 16), height - 3);
      }
    });
  }
}
