// Moving a player, a velocity or the ball, by pointer or keyboard.

import { clamp } from "../common/dom.js";
import { BALL } from "../pitch/pitch.js";

const TOP_SPEED = 12; // m/s
const STEP = 0.5; // m, or m/s, for each key press
const DRAG = 3; // pixels: a pointer that has moved less has only clicked
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
const rounded = (values) => values.map((value) => +value.toFixed(2));
const areNumbers = (values, count) => Array.isArray(values) && values.length === count && values.every((value) => Math.abs(value) < 200 && Number.isFinite(value));

export class WhatIf {
  edits = null; // {players: {id: [x, y, vx, vy]}, ball: [x, y], holder: id or null}, while there are any
  selected = null; // a player's index, or BALL

  /** `host` gives `realFrame()`, `editable()`, `onEdit()`, `pause()` and `redraw()`. */
  constructor(pitch, match, host) {
    Object.assign(this, { pitch, match, host });
    Object.assign(pitch.canvas, {
      tabIndex: 0,
      role: "application",
      onpointerdown: (event) => this.#grab(event),
      onpointermove: (event) => this.#drag(event),
      onlostpointercapture: () => (this.held = null),
      onkeydown: (event) => this.#press(event),
    });
    // A finger that holds nothing scrolls the page.
    pitch.canvas.addEventListener("touchstart", (event) => this.held && event.preventDefault(), { passive: false });
    pitch.canvas.classList.add("draggable");
  }

  reset() {
    this.edits = this.held = null;
    this.host.redraw();
  }

  select(selected) {
    this.selected = selected;
    this.host.redraw();
  }

  /** Takes the edits from an address, and tells whether they could be read. */
  restore(text) {
    try {
      const { players, ball, holder } = JSON.parse(text);
      if (!Object.values(players).every((values) => areNumbers(values, 4)) || (ball && !areNumbers(ball, 2))) return false;
      this.edits = { players, ball, holder };
      return true;
    } catch {
      return false;
    }
  }

  /** Gives the real frame with the edits made, and with no map. */
  apply(real) {
    const { players, ball, holder } = this.edits;
    const frame = { ...real, map: null };
    frame.players = real.players.map((player) => {
      const { id } = this.match.players[player.index];
      if (!Object.hasOwn(players, id)) return player;
      const [x, y, vx, vy] = players[id];
      return { ...player, x, y, vx, vy };
    });
    if (ball) Object.assign(frame, { ball, holder: this.match.players.findIndex(({ id }) => id === holder) });
    return frame;
  }

  get #shown() {
    const real = this.host.realFrame();
    return real && this.edits ? this.apply(real) : real;
  }

  #hit(event) {
    const [frame, { pitch }] = [this.#shown, this];
    if (!frame || !pitch.zoom) return null;
    const [at, slack] = [pitch.toMetres(event), (event.pointerType === "touch" ? 18 : 7) / pitch.zoom];
    const ball = frame.ball && { part: "ball", index: BALL, at: frame.ball };
    const targets = frame.players.flatMap((player) => [
      { part: "player", index: player.index, at: [player.x, player.y] },
      { part: "velocity", index: player.index, at: pitch.tip(player) },
    ]);
    const [nearest] = [...targets, ball]
      .filter((target) => target && distance(at, target.at) <= slack + (target.part === "player" ? pitch.radius : 0))
      .sort((a, b) => distance(at, a.at) - distance(at, b.at));
    // The ball is drawn on top of its holder, who is taken by the rim of the marker.
    const found = ball && distance(at, ball.at) <= 0.5 * pitch.radius + slack / 5 ? ball : nearest;
    return found && { ...found, grip: [found.at[0] - at[0], found.at[1] - at[1]], from: at };
  }

  #grab(event) {
    if (!event.isPrimary || event.button) return;
    const held = this.#hit(event);
    this.select(held?.index ?? null);
    if (!held) return;
    this.host.pause();
    this.held = held;
    this.pitch.canvas.setPointerCapture(event.pointerId);
  }

  #drag(event) {
    if (!event.isPrimary) return;
    const { held, pitch } = this;
    pitch.canvas.style.cursor = held ? "grabbing" : this.#hit(event) ? "grab" : "";
    if (!held) return;
    const at = pitch.toMetres(event);
    held.moved ||= distance(at, held.from) * pitch.zoom >= DRAG;
    if (!held.moved) return;
    const to = at.map((value, axis) => value + held.grip[axis]);
    this.#change(held.index, (frame, player) => {
      if (held.part !== "velocity") return this.#move(frame, player, to);
      const [dx, dy] = [to[0] - player.x, to[1] - player.y];
      this.#steer(player, Math.atan2(dy, dx), Math.hypot(dx, dy) - pitch.radius);
    });
  }

  #press(event) {
    const [shown, arrow, letter] = [this.#shown, ARROWS[event.key], event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || !shown?.players.length) return;
    const place = shown.players.findIndex((player) => player.index === this.selected);
    if (letter === "n") {
      this.select(shown.players.at((event.shiftKey ? Math.max(place, 0) - 1 : place + 1) % shown.players.length).index);
    } else if (letter === "b") {
      this.select(BALL);
    } else if (arrow && (place >= 0 || this.selected === BALL)) {
      const [dx, dy] = arrow.map((sign) => sign * STEP);
      this.host.pause();
      this.#change(this.selected, (frame, player) => {
        const [x, y] = player ? [player.x, player.y] : frame.ball;
        if (!event.shiftKey || !player) return this.#move(frame, player, [x + dx, y + dy]);
        const [vx, vy] = [player.vx + dx, player.vy + dy];
        this.#steer(player, Math.atan2(vy, vx), Math.hypot(vx, vy));
      });
    } else return;
    event.preventDefault();
  }

  #change(index, edit) {
    if (!this.host.editable()) return;
    const frame = this.#shown;
    const player = frame.players.find((own) => own.index === index);
    if (!player && index !== BALL) return;
    this.edits ??= { players: {} };
    edit(frame, player);
    this.host.onEdit();
  }

  #set({ index, x, y, vx, vy }) {
    this.edits.players[this.match.players[index].id] = rounded([x, y, vx, vy]);
  }

  #steer(player, turn, speed) {
    const length = clamp(speed, 0, TOP_SPEED);
    this.#set({ ...player, vx: length * Math.cos(turn), vy: length * Math.sin(turn) });
  }

  /** Moves a player, or the ball if none is given. A holder takes the ball along. */
  #move(frame, player, wanted) {
    const roster = this.match.players;
    const [x, y] = wanted.map((value, axis) => clamp(value, -this.pitch.reach[axis], this.pitch.reach[axis]));
    const placeBall = (at, holder) => Object.assign(this.edits, { ball: rounded(at), holder: holder ? roster[holder.index].id : null });
    if (player) {
      if (frame.holder === player.index) placeBall([frame.ball[0] + x - player.x, frame.ball[1] + y - player.y], player);
      return this.#set({ ...player, x, y });
    }
    const gap = (other) => distance([other.x, other.y], [x, y]);
    const inReach = frame.players.filter((other) => roster[other.index].team === frame.team && gap(other) <= this.pitch.markings.reach);
    placeBall([x, y], inReach.sort((a, b) => gap(a) - gap(b))[0]);
  }
}

/** Draws where the ball and the players that were moved really were. */
export function drawOrigins(pitch, real, changed) {
  const style = { stroke: pitch.legend.ink, width: 1.3, dash: [4, 3] };
  const moves = changed.players.map(({ x, y }, place) => [[real.players[place].x, real.players[place].y], [x, y], pitch.radius]);
  for (const [from, to, radius] of [...moves, [real.ball, changed.ball, 0.5 * pitch.radius]]) {
    if (distance(from, to) < 0.02) continue;
    pitch.circle(from, radius, style);
    pitch.path([from, to], style);
  }
}
