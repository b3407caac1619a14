// Moving a player, a velocity or the ball by pointer or keyboard, and the map that follows.

import { clamp } from "../common/dom.js";

const TOP_SPEED = 12; // m/s
const STEP = 0.5; // m, or m/s, for each key press
const REDRAW_DELAY = 40; // ms
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class WhatIf {
  frame = null; // the changed frame, while there is one
  selected = null; // a player's index

  /** `host` gives `realFrame()`, `setup()`, `pause()` and `redraw()`. */
  constructor(pitch, { api, match }, host) {
    Object.assign(this, { pitch, api, match, host });
    Object.assign(pitch.canvas, {
      tabIndex: 0,
      role: "application",
      onpointerdown: (event) => this.#grab(event),
      onpointermove: (event) => this.#drag(event),
      onlostpointercapture: () => (this.held = null),
      onkeydown: (event) => this.#press(event),
    });
    pitch.canvas.classList.add("draggable");
  }

  get #shown() {
    return this.frame ?? this.host.realFrame();
  }

  reset() {
    this.frame = this.before = this.real = this.held = null;
    this.host.redraw();
  }

  select(index) {
    this.selected = index;
    this.host.redraw();
  }

  #hit(event) {
    const [frame, { pitch }] = [this.#shown, this];
    if (!frame || !pitch.zoom) return null;
    const [at, slack] = [pitch.toMetres(event), (event.pointerType === "touch" ? 18 : 7) / pitch.zoom];
    const targets = frame.players.flatMap((player) => [
      { part: "player", index: player.index, at: [player.x, player.y] },
      { part: "velocity", index: player.index, at: pitch.tip(player) },
    ]);
    if (frame.ball) targets.push({ part: "ball", at: frame.ball });
    const [nearest] = targets
      .filter((target) => distance(at, target.at) <= slack + (target.part === "player" ? pitch.radius : 0))
      .sort((a, b) => distance(at, a.at) - distance(at, b.at));
    return nearest && { ...nearest, grip: [nearest.at[0] - at[0], nearest.at[1] - at[1]] };
  }

  #grab(event) {
    if (!event.isPrimary || event.button) return;
    this.held = this.#hit(event);
    this.select(this.held?.index ?? null);
    if (!this.held) return;
    this.host.pause();
    this.pitch.canvas.setPointerCapture(event.pointerId);
  }

  #drag(event) {
    if (!event.isPrimary) return;
    this.pitch.canvas.style.cursor = this.held ? "grabbing" : this.#hit(event) ? "grab" : "";
    if (!this.held) return;
    const { part, index, grip } = this.held;
    const to = this.pitch.toMetres(event).map((value, axis) => value + grip[axis]);
    this.#change(index, (player) => {
      if (part !== "velocity") return this.#move(player, to);
      const [dx, dy] = [to[0] - player.x, to[1] - player.y];
      this.#steer(player, Math.atan2(dy, dx), Math.hypot(dx, dy) - this.pitch.radius);
    });
  }

  #press(event) {
    const [players, arrow] = [this.#shown?.players ?? [], ARROWS[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey || !players.length) return;
    const place = players.findIndex((player) => player.index === this.selected);
    if (event.key.toLowerCase() === "n") {
      this.select(players.at((event.shiftKey ? Math.max(place, 0) - 1 : place + 1) % players.length).index);
    } else if (arrow && place >= 0) {
      const [dx, dy] = arrow.map((sign) => sign * STEP);
      this.#change(this.selected, (player) => {
        if (!event.shiftKey) return this.#move(player, [player.x + dx, player.y + dy]);
        const [vx, vy] = [player.vx + dx, player.vy + dy];
        this.#steer(player, Math.atan2(vy, vx), Math.hypot(vx, vy));
      });
    } else return;
    event.preventDefault();
  }

  #steer(player, turn, speed) {
    const length = clamp(speed, 0, TOP_SPEED);
    [player.vx, player.vy] = [length * Math.cos(turn), length * Math.sin(turn)];
  }

  /** Moves a player, or the ball if none is given. A holder takes the ball along. */
  #move(player, wanted) {
    const { frame } = this;
    const to = wanted.map((value, axis) => clamp(value, -this.pitch.reach[axis], this.pitch.reach[axis]));
    if (!player) {
      const gap = (other) => distance([other.x, other.y], to);
      const [nearest] = frame.players.filter((other) => this.#attacks(other.index)).sort((a, b) => gap(a) - gap(b));
      Object.assign(frame, { ball: to, holder: nearest && gap(nearest) <= this.pitch.markings.reach ? nearest.index : -1 });
      return;
    }
    if (frame.holder === player.index) frame.ball = [frame.ball[0] + to[0] - player.x, frame.ball[1] + to[1] - player.y];
    [player.x, player.y] = to;
  }

  #attacks(index) {
    return this.match.players[index]?.team === this.#shown.team;
  }

  #change(index, edit) {
    if (!this.frame) {
      const real = this.host.realFrame();
      if (!real?.map || !real.ball) return;
      this.host.pause();
      [this.real, this.frame] = [real, structuredClone(real)];
      // A stored map may be a moment away, so the change is measured from this very scene.
      this.#evaluate(real).then((map) => {
        if (this.real === real) this.before = map;
        this.host.redraw();
      });
    }
    edit(this.frame.players.find((player) => player.index === index));
    // The new map brings a redraw of its own, so one for the move is needed only if that is slow.
    this.late ??= setTimeout(() => this.#show(), REDRAW_DELAY);
    this.stale = true;
    if (!this.asking) this.#catchUp();
  }

  #show() {
    clearTimeout(this.late);
    this.late = null;
    this.host.redraw();
  }

  /** Sends one request at a time, always for the newest positions. */
  async #catchUp() {
    this.asking = true;
    try {
      while (this.stale && this.frame) {
        const { frame } = this;
        this.stale = false;
        frame.map = await this.#evaluate(frame);
        this.#show();
      }
    } finally {
      this.asking = false;
    }
  }

  #request(frame) {
    const roster = this.match.players;
    const players = frame.players.map(({ index, vx, vy, error, ...rest }) => {
      const { id, team } = roster[index];
      return { id, team, vx: clamp(vx, -20, 20), vy: clamp(vy, -20, 20), ...rest };
    });
    const holds = this.#attacks(frame.holder) && frame.players.some(({ index }) => index === frame.holder);
    const scene = {
      attacking_team: frame.team,
      direction: frame.direction > 0 ? "+x" : "-x",
      ball: { x: frame.ball[0], y: frame.ball[1] },
      holder: holds ? roster[frame.holder].id : null,
      restart: frame.restart,
      players,
    };
    return { ...this.host.setup(), scene };
  }

  async picture(format) {
    return (await this.api.request("POST", "evaluate", { format }, this.#request(this.frame))).blob();
  }

  async #evaluate(frame) {
    const map = await this.api.post("evaluate", this.#request(frame));
    const shares = new Map([...map.players, ...map.defenders].map(({ id, share }) => [id, share]));
    return {
      values: Float32Array.from(map.values.flat()),
      total: map.team_value,
      shares: this.match.players.map(({ id }) => shares.get(id) ?? NaN),
    };
  }

  /** Draws where those who were moved really stood. */
  drawOrigins(pitch) {
    const style = { stroke: pitch.legend.ink, width: 1.3, dash: [4, 3] };
    this.frame?.players.forEach(({ x, y }, place) => {
      const was = this.real.players[place];
      if (was.x === x && was.y === y) return;
      pitch.circle([was.x, was.y], pitch.radius, style);
      pitch.path([[was.x, was.y], [x, y]], style);
    });
  }
}
