// Playing a match, with a model's map under the players.

import { ApiError } from "../common/api.js";
import { download, fill, h, link, notify, onResize, percent, select, setText, signed, teamName } from "../common/dom.js";
import { drawForecast, forecastJob, forecastKey } from "./forecast.js";
import { WINDOW, Windows, frameAt } from "./frames.js";
import { Heat, colourBar, teamKeys } from "./heat.js";
import { progressBar } from "../common/jobs.js";
import { EventList, Ranking } from "./panels.js";
import { Pitch } from "./pitch.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";
import { WhatIf } from "./whatif.js";

const PANEL_EVERY = 200; // ms, while playing or dragging
const CLIP = 8; // s
const SEQUENCE = 15; // s
const HINT = "Drag a player, an arrow’s tip or the ball";
const KEYS = {
  Space: "Play or pause",
  "← →": "One frame; with Shift, 5 s",
  ", .": "Previous or next event",
  N: "On the pitch: choose the next player",
  "← ↑ → ↓": "Move that player; with Shift, the velocity",
  Esc: "Back to the real play",
};

class PlayView {
  constructor(context, events) {
    Object.assign(this, context, { context });
    const { match, api } = context;
    const timed = events.map((e) => ({ ...e, time: e["Start Time [s]"], team: e.Team?.toLowerCase() }));
    this.eventsOf = Map.groupBy(timed, (event) => event.Period);
    this.transport = new Transport(this, api.signal);
    this.pitch = new Pitch(context, "The pitch. N chooses a player, and the arrow keys move them.");
    this.whatIf = new WhatIf(this.pitch, context, this);
    this.timeline = new Timeline(context, (time) => this.transport.seek(time));
    this.ranking = new Ranking(match, (index) => this.#choose(index), () => this.redraw());
    this.eventList = new EventList(match, (time) => this.transport.seek(time));
    [this.progress, this.bar] = [progressBar(), colourBar(match)];
    onResize(this.pitch.canvas, () => this.redraw(), api.signal);
    document.addEventListener("keydown", (event) => this.#press(event), { signal: api.signal });
  }

  layOut() {
    const { match, legend, place, transport } = this;
    const button = (label, onclick, title) => h("button", { onclick, title, ariaLabel: title }, label);
    const toggle = (checked, onchange) => h("input", { type: "checkbox", checked, onchange });
    const models = Object.entries(legend.models).map(([name, { title }]) => [name, `${title} (${name})`]);
    this.model = select([...models, ["none", "No map"]], place.model, { ariaLabel: "Map" });
    this.model.onchange = () => this.loadModel();
    this.periods = select(match.periods.map(({ period }) => [period, `Period ${period}`]), place.period, { ariaLabel: "Period" });
    this.periods.onchange = () => this.openPeriod();
    this.forecasting = toggle(place.forecast === "1", () => this.loadForecast());
    this.rebuilding = toggle(place.ball === "1", () => this.loadBall());
    [this.summary, this.ballKey, this.forecastKey] = [h("span.summary"), h("span.key"), h("span.key.forecast")];
    this.estimatedKey = h("span.key.estimated", { title: "Hollow markers: off camera, with the error to expect" });
    this.hint = h("span.muted");
    this.undo = button("Reset", () => this.whatIf.reset(), "Back to the real play");
    const menu = (label, ...items) => h("details.menu", { name: "menu" }, h("summary", {}, label), h("div", {}, ...items));
    const tools = h(
      "div.row",
      {},
      this.model,
      h("label.check", {}, this.forecasting, "Forecast"),
      h("label.check", { hidden: match.ball !== "tracked" }, this.rebuilding, "Ball from events"),
      h("span.fills"),
      button("Copy link", () => this.#copyLink()),
      menu(
        "Save",
        button("Picture (PNG)", () => this.#savePicture("png")),
        button("Picture (SVG)", () => this.#savePicture("svg")),
        button(`Ball sequence, last ${SEQUENCE} s`, () => this.#saveSequence()),
        button(`Clip, next ${CLIP} s`, () => this.#saveClip()),
      ),
      menu("Keys", h("dl", {}, Object.entries(KEYS).flatMap(([key, does]) => [h("dt", {}, key), h("dd", {}, does)]))),
    );
    const controls = h(
      "div.row.controls",
      {},
      transport.button,
      button("‹", () => this.#toEvent(-1), "Previous event"),
      button("›", () => this.#toEvent(1), "Next event"),
      transport.speed,
      this.periods,
      transport.clock,
      h("div.readout", {}, this.summary, this.hint),
      this.undo,
    );
    const keys = h("div.row.keys", {}, teamKeys(match), this.estimatedKey, this.ballKey, this.forecastKey, h("span.fills"), this.bar);
    this.pitch.node.append(this.progress);
    const stage = h("section.card.stage", {}, tools, this.pitch.node, keys, controls, this.timeline.node);
    return h("div.studio", {}, stage, h("aside", {}, this.ranking.node, this.eventList.node));
  }

  get period() {
    return this.match.periods[this.periods.selectedIndex];
  }

  openPeriod(time = -Infinity) {
    const { period, start, end } = this.period;
    this.events = this.eventsOf.get(period) ?? [];
    this.transport.span(start, end, time);
    this.#showTimeline();
  }

  async #showTimeline() {
    const { period, maps, events } = this;
    this.timeline.show(period, events);
    if (!maps) return;
    const query = { period: period.period, job: maps.job, players: false };
    const series = await this.api.get(`${this.path}/series/${maps.result.model}`, query);
    if (period === this.period && maps === this.maps) this.timeline.show(period, events, series, maps.heat.scale);
  }

  /** Any finished job of a model will do, whatever its parameters. */
  async #job(label, request) {
    const { api, match } = this;
    const found = request.model && (await api.finished(match, request.kind, request.model));
    return found ?? this.progress.during(label, (advance) => api.run({ ...request, match_id: match.id }, advance));
  }

  async loadModel() {
    const model = this.model.value;
    this.#use(null);
    if (model === "none") return;
    const scale = this.legend.models[model];
    try {
      const job = await this.#job(`Computing ${scale.title.toLowerCase()}`, { kind: "maps", model });
      const result = await this.api.get(`jobs/${job.id}/result`);
      if (model === this.model.value) this.#use({ job: job.id, choices: job.choices, result, heat: new Heat(scale, result.grid) });
    } catch (error) {
      if (error instanceof ApiError && model === this.model.value) this.model.value = "none";
      throw error;
    }
  }

  #use(maps) {
    this.maps = maps;
    this.ranking.describe(maps);
    const source = { model: maps?.result.model, job: maps?.job, ball: this.ballJob?.id };
    const load = (window) => this.api.tensors(`${this.path}/playback`, { ...window, ...source, estimated: true });
    this.windows = new Windows(load, () => this.redraw());
    this.onMove();
    this.#showTimeline();
  }

  async loadBall() {
    const wanted = this.rebuilding.checked;
    this.rebuilding.checked = false; // It is checked again once the ball is there.
    this.ballJob = wanted ? await this.#job("Reconstructing the ball", { kind: "ball", hide_tracked: true }) : null;
    this.rebuilding.checked = wanted;
    this.#use(this.maps);
  }

  async loadForecast(wanted = this.forecasting.checked) {
    this.forecasts = null;
    try {
      const job = wanted && (await forecastJob(this.context, this.progress, () => this.loadForecast(true)));
      const load = (window) => this.api.get(`${this.path}/forecasts`, { ...window, job: job.id });
      if (job) this.forecasts = new Windows(load, () => this.redraw());
    } finally {
      this.forecasting.checked = Boolean(this.forecasts);
      this.onMove();
    }
  }

  // The transport and the what-if call the following methods.

  ready(time) {
    return Boolean(this.windows.at(this.period.period, time));
  }

  onEnd() {
    if (this.period === this.match.periods.at(-1)) return this.pause();
    this.periods.selectedIndex++;
    this.openPeriod();
  }

  onMove() {
    this.whatIf.reset();
    clearTimeout(this.remember);
    this.remember = setTimeout(() => this.api.signal.aborted || history.replaceState(null, "", this.#link()), 200);
  }

  step(sign) {
    const rate = this.match.frame_rate;
    rate ? this.transport.seek(this.transport.time + sign / rate) : this.#toEvent(sign);
  }

  pause() {
    this.transport.play(false);
  }

  redraw() {
    this.transport.redraw();
  }

  realFrame() {
    const data = this.windows.at(this.period.period, this.transport.time);
    return data && frameAt(data, this.transport.time, this.match.snapshots);
  }

  setup() {
    const { sport, model, component, pitch, grid, params } = this.maps.result;
    return { sport, model, component, pitch, params, grid: { nx: grid.nx, ny: grid.ny } };
  }

  draw() {
    const { whatIf, maps, period } = this;
    const { time, playing } = this.transport;
    this.timeline.time = time;
    const frame = whatIf.frame ?? this.realFrame();
    const forecasts = this.forecasts?.at(period.period, time);
    if (playing) {
      for (const source of [this.windows, this.forecasts]) source?.at(period.period, time + WINDOW);
    }
    // While a window is on its way, the last picture is better than an empty pitch.
    if (frame === undefined && this.drawn) return;
    this.drawn = Boolean(frame);
    const ceiling = frame?.map && maps.heat.ceiling((whatIf.real ?? frame).map.values);
    this.pitch.draw(frame, {
      image: frame?.map && maps.heat.render(frame.map.values, frame.team, ceiling),
      selected: whatIf.selected,
      handles: !playing && frame?.map,
      note: frame === null && "No tracking at this moment",
      under: (pitch) => (whatIf.frame ? whatIf.drawOrigins(pitch) : forecasts && drawForecast(pitch, forecasts, time)),
    });
    // Laying out the panels costs more than the pitch does, and nobody reads them 60 times a second.
    const wait = playing || whatIf.held ? PANEL_EVERY - (performance.now() - this.panelsDrawn) : 0;
    clearTimeout(this.panelsDue);
    if (wait > 0) {
      this.panelsDue = setTimeout(() => this.redraw(), wait);
      return;
    }
    this.panelsDrawn = performance.now();
    this.bar.show(maps?.heat.scale, ceiling || 1);
    this.ranking.show(frame, maps?.result, maps?.heat.scale, whatIf.selected, this.period.period);
    this.eventList.show(this.events, time);
    this.#explain(frame, forecasts);
  }

  #explain(frame, forecasts) {
    const { before, frame: changed } = this.whatIf;
    const [now, title] = [frame?.map?.total, this.maps?.heat.scale.title.toLowerCase()];
    const whose = frame?.map && `${teamName(this.match, frame.team)} ${title}`;
    const text = whose ? `${whose}: ${percent(now)}${frame.stopped ? " (not in play)" : ""}` : frame && this.maps ? "No map at this moment" : "";
    const points = before && Number(Math.abs(100 * (now - before.total)).toPrecision(2));
    const change = before ? `What if: ${signed(now - before.total, points)} points, from ${percent(before.total)}` : "";
    setText(this.summary, text);
    this.hint.classList.toggle("changed", Boolean(changed));
    this.undo.hidden = !changed;
    setText(this.hint, changed ? change : frame?.map ? HINT : "");
    const estimated = frame?.players.filter((player) => player.error).length;
    this.estimatedKey.hidden = !estimated;
    setText(this.estimatedKey, `${estimated} estimated`);
    setText(this.ballKey, frame?.reconstructed ? "Reconstructed ball" : "Ball");
    this.ballKey.classList.toggle("reconstructed", Boolean(frame?.reconstructed));
    this.forecastKey.hidden = !forecasts;
    if (forecasts) setText(this.forecastKey, forecastKey(forecasts));
  }

  #choose(index) {
    this.whatIf.select(index === this.whatIf.selected ? null : index);
    this.pitch.canvas.focus({ preventScroll: true });
  }

  #press(event) {
    if (!Transport.isShortcut(event)) return;
    if (event.key === "," || event.key === ".") this.#toEvent(event.key === "," ? -1 : 1);
    if (event.key !== "Escape") return;
    this.whatIf.reset();
    this.whatIf.select(null);
  }

  #toEvent(sign) {
    const beyond = (event) => sign * (event.time - this.transport.time) > (this.transport.playing && sign < 0 ? 1 : 0.01);
    const event = sign > 0 ? this.events.find(beyond) : this.events.findLast(beyond);
    if (event) this.transport.seek(event.time);
  }

  #link() {
    const [forecast, ball] = [this.forecasting, this.rebuilding].map(({ checked }) => (checked ? 1 : null));
    const moment = { period: this.period.period, time: +this.transport.time.toFixed(2) };
    return link({ match: this.match.id, ...moment, model: this.model.value, forecast, ball });
  }

  async #copyLink() {
    history.replaceState(null, "", this.#link());
    // Browsers give the clipboard only to HTTPS and loopback pages.
    await navigator.clipboard?.writeText(location.href);
    notify(navigator.clipboard ? "Copied the link to this moment." : "The address bar has the link to this moment.");
  }

  async #save(name, path, query) {
    const file = `${this.match.sport}-period${this.period.period}-${this.transport.time.toFixed(1)}s-${name}`;
    document.querySelector("details[open]")?.removeAttribute("open");
    download(await this.api.blob(`${this.path}/${path}`, query), file);
  }

  async #savePicture(format) {
    if (!this.maps) return notify("Choose a map first.");
    const [{ job, result }, { frame }] = [this.maps, this.whatIf];
    if (frame) return download(await this.whatIf.picture(format), `what-if-${result.model}.${format}`);
    const query = { period: this.period.period, time: this.transport.time, job, format, width: 1800 };
    await this.#save(`${result.model}.${format}`, `maps/${result.model}`, query);
  }

  async #saveSequence() {
    const { time } = this.transport;
    const query = { period: this.period.period, start: time - SEQUENCE, end: time, ball: this.ballJob?.id, width: 1800 };
    await this.#save("sequence.png", "sequence", query);
  }

  async #saveClip() {
    const [{ time }, { maps }] = [this.transport, this];
    const window = { match_id: this.match.id, period: this.period.period, start: time, end: time + CLIP };
    const request = { kind: "clip", ...window, model: maps?.result.model, job: maps?.job };
    const job = await this.progress.during("Making the clip", (advance) => this.api.run(request, advance));
    await this.#save("clip.gif", `clips/${job.id}`);
  }
}

export async function playPage(page, context) {
  const { api, path, place, match } = context;
  const view = new PlayView(context, await api.get(`${path}/events`));
  fill(page, view.layOut());
  if (!place.model && !match.playable_frames) view.model.value = "none";
  const asked = Number.parseFloat(place.time);
  const first = place.period ? undefined : view.eventsOf.get(view.period.period)?.[0].time;
  view.openPeriod(Number.isFinite(asked) ? asked : first);
  await Promise.all([view.loadModel(), view.loadForecast(), view.rebuilding.checked && view.loadBall()]);
}
