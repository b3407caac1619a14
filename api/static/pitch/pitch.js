// A pitch on a canvas. Everything here is in pitch metres, with y pointing up.

import { clamp, h, paint, teamName } from "../common/dom.js";

export const BALL = "ball"; // as `selected`, in place of a player's index
export const FOOT = 24; // pixels under the pitch, for the direction of attack
const MARKER = [8, 13]; // the least and the greatest radius, in pixels
const PHONE = 400; // pixels of width, under which the least radius shrinks too
const FADE = 0.75; // how much of a map the ground covers outside the visible area
const FONT = "system-ui, sans-serif";
const HALO = "#ffe14d";

const ruler = h("canvas").getContext("2d");

export function textWidth(text, size, weight = "bold") {
  return Object.assign(ruler, { font: `${weight} ${size}px ${FONT}` }).measureText(text).width;
}

/** Cuts a text to that many pixels. */
export function shortened(text, room, size, weight) {
  const letters = [...text];
  if (textWidth(text, size, weight) <= room) return text;
  while (letters.length && textWidth(`${letters.join("")}…`, size, weight) > room) letters.pop();
  return `${letters.join("")}…`;
}

export class Pitch {
  constructor({ markings, legend, match }, label) {
    Object.assign(this, { markings, legend, match, players: match.players });
    this.canvas = h("canvas.pitch", { role: "img", ariaLabel: label });
    const { pitch, margin } = markings;
    this.reach = [pitch.length / 2 + margin[0], pitch.width / 2 + margin[1]];
    this.node = h("div.pitch-box", {}, this.canvas);
    this.node.style.aspectRatio = this.reach[0] / (1.05 * this.reach[1]);
  }

  toPixels([x, y]) {
    return [this.centre[0] + x * this.zoom, this.centre[1] - y * this.zoom];
  }

  toMetres(event) {
    const box = this.canvas.getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    return [(x - this.centre[0]) / this.zoom, (this.centre[1] - y) / this.zoom];
  }

  /** Gives where a player's arrow ends: one second's movement beyond the marker's edge. */
  tip({ x, y, vx, vy }) {
    const [turn, length] = [Math.atan2(vy, vx), this.radius + Math.hypot(vx, vy)];
    return [x + length * Math.cos(turn), y + length * Math.sin(turn)];
  }

  /** `width` and `dash` are in pixels. */
  #finish({ fill, stroke, width = 1, dash = [], alpha = 1 }) {
    const { context } = this;
    context.globalAlpha = alpha;
    if (fill) Object.assign(context, { fillStyle: fill }).fill();
    if (stroke) {
      context.setLineDash(dash);
      Object.assign(context, { strokeStyle: stroke, lineWidth: width, lineJoin: "round" }).stroke();
    }
    context.globalAlpha = 1;
  }

  path(points, style) {
    this.context.beginPath();
    for (const point of points) this.context.lineTo(...this.toPixels(point));
    this.#finish(style);
  }

  circle(centre, radius, style) {
    this.context.beginPath();
    this.context.arc(...this.toPixels(centre), radius * this.zoom, 0, 2 * Math.PI);
    this.#finish(style);
  }

  /** The head's tip stops short of a marker at `to`. */
  arrow(from, to, style) {
    const [turn, head] = [Math.atan2(to[1] - from[1], to[0] - from[0]), (7 + 1.5 * style.width) / this.zoom];
    const back = ([x, y], by, aside = 0) => [x - by * Math.cos(turn + aside), y - by * Math.sin(turn + aside)];
    const tip = back(to, this.radius);
    this.path([from, back(tip, 0.8 * head)], style);
    this.path([tip, back(tip, head, 0.45), back(tip, head, -0.45)], { fill: style.stroke, alpha: style.alpha });
  }

  /** `at` is in pixels, here and in `label`. */
  text(at, text, colour, size, { weight = "bold", align = "center" } = {}) {
    const style = { font: `${weight} ${size}px ${FONT}`, textAlign: align, textBaseline: "middle" };
    Object.assign(this.context, style, { fillStyle: colour }).fillText(text, at[0], at[1] + 0.06 * size);
  }

  label(at, text, colour) {
    const half = textWidth(text, 11) / 2 + 5;
    const [[left, top], [right, bottom]] = [-1, 1].map((sign) => this.toPixels([sign * this.reach[0], -sign * this.reach[1]]));
    const [x, y] = [clamp(at[0], left + half, right - half), clamp(at[1], top + 9, bottom - 9)];
    this.context.beginPath();
    this.context.roundRect(x - half, y - 8, 2 * half, 16, 4);
    this.#finish({ fill: "white", stroke: colour, alpha: 0.92 });
    this.text([x, y], text, colour, 11);
  }

  #outline() {
    const [x, y] = this.reach;
    this.context.roundRect(...this.toPixels([-x, y]), 2 * x * this.zoom, 2 * y * this.zoom, 8);
  }

  #fadeOutside(corners) {
    const { context, reach } = this;
    context.beginPath();
    for (const corner of corners) context.lineTo(...this.toPixels(corner.map((value, axis) => clamp(value, -reach[axis], reach[axis]))));
    context.closePath();
    this.#outline();
    Object.assign(context, { fillStyle: this.legend.ground, globalAlpha: FADE }).fill("evenodd");
    context.globalAlpha = 1;
  }

  #ground(image, visibleArea) {
    const { context, legend, zoom } = this;
    const { pitch, lines, spots } = this.markings;
    context.beginPath();
    this.#outline();
    this.#finish({ fill: legend.ground });
    const corner = this.toPixels([-pitch.length / 2, pitch.width / 2]);
    if (image) context.drawImage(image, ...corner, pitch.length * zoom, pitch.width * zoom);
    if (image && visibleArea?.length) this.#fadeOutside(visibleArea);
    for (const { points, heavy, dashed } of lines) {
      this.path(points, { stroke: legend.lines, width: heavy ? 2.2 : 1.1, dash: dashed ? [6, 6] : [] });
    }
    for (const spot of spots) this.circle(spot, 2 / zoom, { fill: legend.lines });
  }

  #velocity(player, colour) {
    const head = Math.min(0.75 * this.radius, Math.hypot(player.vx, player.vy));
    const [[x, y], turn] = [this.tip(player), Math.atan2(player.vy, player.vx)];
    const back = (by) => [x - head * Math.cos(turn + by), y - head * Math.sin(turn + by)];
    this.path([[player.x, player.y], back(0.001)], { stroke: colour, width: 2 });
    this.path([[x, y], back(0.45), back(0), back(-0.45)], { fill: colour });
  }

  #players(players, { selected, handles }) {
    const colour = (player) => this.legend.teams[this.players[player.index].team];
    for (const player of players) {
      if (player.error) this.circle([player.x, player.y], player.error, { fill: colour(player), alpha: 0.13 });
    }
    for (const player of players) this.#velocity(player, colour(player));
    for (const player of players) {
      const at = [player.x, player.y];
      if (player.index === selected) {
        this.circle(at, this.radius + 4 / this.zoom, { fill: HALO, stroke: this.legend.ink, width: 1.5 });
      }
      const [fill, ink] = player.error ? ["white", colour(player)] : [colour(player), "white"];
      this.circle(at, this.radius, { fill, stroke: ink, width: 1.5 });
      this.text(this.toPixels(at), this.players[player.index].label, ink, 1.1 * this.radius * this.zoom);
    }
    // In a freeze frame nobody has a velocity, and a handle would cover every number.
    for (const player of handles ? players.filter(({ vx, vy, index }) => vx || vy || index === selected) : []) {
      this.circle(this.tip(player), 3 / this.zoom, { fill: "white", stroke: colour(player), width: 1.5 });
    }
  }

  #ball({ ball, reconstructed, uncertainty }, { selected }) {
    const { accent, ink } = this.legend;
    if (selected === BALL) this.circle(ball, 0.5 * this.radius + 4 / this.zoom, { fill: HALO, stroke: ink, width: 1.5 });
    if (reconstructed && uncertainty > 0) {
      this.circle(ball, uncertainty, { fill: accent, alpha: 0.16 });
      this.circle(ball, uncertainty, { stroke: accent, dash: [4, 3] });
    }
    const [fill, stroke] = reconstructed ? [accent, "white"] : ["white", ink];
    this.circle(ball, 0.5 * this.radius, { fill, stroke, width: 2 });
  }

  /** Show at least `focus`, which is {middle, reach}, and nothing beyond the pitch's margin. */
  #frame(left, top, width, height, focus) {
    const fit = (reach) => Math.min(width / reach[0], height / reach[1]) / 2;
    this.zoom = Math.max(fit(this.reach), focus ? fit(focus.reach) : 0);
    const [x, y] = [width, height].map((pixels, axis) => {
      const slack = Math.max(0, this.reach[axis] - pixels / 2 / this.zoom);
      return clamp(focus?.middle[axis] ?? 0, -slack, slack);
    });
    this.centre = [left + width / 2 - x * this.zoom, top + height / 2 + y * this.zoom];
    this.radius = clamp(this.markings.player_radius * this.zoom, MARKER[0] * Math.min(width / PHONE, 1), MARKER[1]) / this.zoom;
  }

  draw(frame, marks) {
    paint(this.canvas, (context, width, height) => this.drawOn(context, [0, 0, width, height], frame, marks));
  }

  /** Draws in a box of any context. `under` and `over` draw below and above the players. With no `frame` the pitch is empty. */
  drawOn(context, [left, top, width, height], frame, { image, under, over, note, focus, ...marks } = {}) {
    this.context = context;
    this.#frame(left, top, width, Math.max(1, height - FOOT), focus);
    this.#ground(image, frame?.visibleArea);
    under?.(this);
    if (frame) this.#players(frame.players, marks);
    if (frame?.ball) this.#ball(frame, marks);
    over?.(this);
    const edge = top + height - FOOT;
    Object.assign(context, { fillStyle: "white" }).fillRect(left, edge, width, FOOT);
    const foot = [left + width / 2, Math.min(this.toPixels([0, -this.reach[1]])[1], edge) + FOOT / 2 + 1];
    const attack = frame?.team && `${shortened(teamName(this.match, frame.team), width - 100, 14)} attack`;
    const heading = attack && (frame.direction > 0 ? `${attack}  →` : `←  ${attack}`);
    if (note) this.text(foot, note, this.legend.lines, 13);
    else if (frame?.stopped) this.text(foot, "Ball not in play", this.legend.lines, 14);
    else if (heading) this.text(foot, heading, this.legend.teams[frame.team], 14);
  }
}
