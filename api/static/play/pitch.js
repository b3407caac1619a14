// A pitch on a canvas. Everything here is in pitch metres, with y pointing up.

import { clamp, h, paint, teamName } from "../common/dom.js";

const FOOT = 24; // pixels under the pitch, for the direction of attack
const MARKER = [8, 13]; // the least and the greatest radius, in pixels
const FADE = 0.75; // how much of a map the ground covers outside the visible area
const FONT = "system-ui, sans-serif";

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

  text(at, text, colour, size) {
    const style = { font: `bold ${size}px ${FONT}`, textAlign: "center", textBaseline: "middle" };
    Object.assign(this.context, style, { fillStyle: colour }).fillText(text, at[0], at[1] + 0.06 * size);
  }

  #fadeOutside(corners) {
    const { context, canvas } = this;
    context.beginPath();
    for (const corner of corners) context.lineTo(...this.toPixels(corner));
    context.closePath();
    context.rect(0, 0, canvas.width, canvas.height);
    context.save();
    // Only what is already drawn is covered, so the ground keeps its rounded edge.
    Object.assign(context, { fillStyle: this.legend.ground, globalAlpha: FADE, globalCompositeOperation: "source-atop" });
    context.fill("evenodd");
    context.restore();
  }

  #ground(image, visibleArea) {
    const { context, legend, zoom } = this;
    const { pitch, lines, spots } = this.markings;
    const [x, y] = this.reach;
    context.beginPath();
    context.roundRect(...this.toPixels([-x, y]), 2 * x * zoom, 2 * y * zoom, 8);
    this.#finish({ fill: legend.ground });
    const corner = this.toPixels([-pitch.length / 2, pitch.width / 2]);
    if (image) context.drawImage(image, ...corner, pitch.length * zoom, pitch.width * zoom);
    if (image && visibleArea?.length) this.#fadeOutside(visibleArea);
    for (const { points, heavy, dashed } of lines) {
      this.path(points, { stroke: legend.lines, width: heavy ? 2.2 : 1.1, dash: dashed ? [6, 6] : [] });
    }
    for (const spot of spots) this.circle(spot, 2 / zoom, { fill: legend.lines });
  }

  #arrow(player, colour) {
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
    for (const player of players) this.#arrow(player, colour(player));
    for (const player of players) {
      const at = [player.x, player.y];
      if (player.index === selected) {
        this.circle(at, this.radius + 4 / this.zoom, { fill: "#ffe14d", stroke: this.legend.ink, width: 1.5 });
      }
      const [fill, ink] = player.error ? ["white", colour(player)] : [colour(player), "white"];
      this.circle(at, this.radius, { fill, stroke: ink, width: 1.5 });
      this.text(this.toPixels(at), this.players[player.index].label, ink, 1.1 * this.radius * this.zoom);
    }
    for (const player of handles ? players : []) {
      this.circle(this.tip(player), 3 / this.zoom, { fill: "white", stroke: colour(player), width: 1.5 });
    }
  }

  #ball({ ball, reconstructed, uncertainty }) {
    const { accent, ink } = this.legend;
    if (reconstructed && uncertainty > 0) {
      this.circle(ball, uncertainty, { fill: accent, alpha: 0.16 });
      this.circle(ball, uncertainty, { stroke: accent, dash: [4, 3] });
    }
    const [fill, stroke] = reconstructed ? [accent, "white"] : ["white", ink];
    this.circle(ball, 0.5 * this.radius, { fill, stroke, width: 2 });
  }

  /** Show at least `focus`, which is {middle, reach}, and nothing beyond the pitch's margin. */
  #frame(width, height, focus) {
    const fit = (reach) => Math.min(width / reach[0], height / reach[1]) / 2;
    this.zoom = Math.max(fit(this.reach), focus ? fit(focus.reach) : 0);
    const [x, y] = [width, height].map((pixels, axis) => {
      const slack = Math.max(0, this.reach[axis] - pixels / 2 / this.zoom);
      return clamp(focus?.middle[axis] ?? 0, -slack, slack);
    });
    this.centre = [width / 2 - x * this.zoom, height / 2 + y * this.zoom];
    this.radius = clamp(this.markings.player_radius * this.zoom, ...MARKER) / this.zoom;
  }

  /** `under` and `over` draw below and above the players. With no `frame` the pitch is empty. */
  draw(frame, { image, under, over, note, focus, ...marks } = {}) {
    paint(this.canvas, (context, width, height) => {
      this.context = context;
      this.#frame(width, Math.max(1, height - FOOT), focus);
      this.#ground(image, frame?.visibleArea);
      under?.(this);
      if (frame) this.#players(frame.players, marks);
      if (frame?.ball) this.#ball(frame);
      over?.(this);
      context.clearRect(0, height - FOOT, width, FOOT);
      const foot = [width / 2, Math.min(this.toPixels([0, -this.reach[1]])[1], height - FOOT) + FOOT / 2 + 1];
      const attack = frame?.team && `${teamName(this.match, frame.team)} attack`;
      const heading = attack && (frame.direction > 0 ? `${attack}  →` : `←  ${attack}`);
      if (note) this.text(foot, note, this.legend.lines, 13);
      else if (frame?.stopped) this.text(foot, "Ball not in play", this.legend.lines, 14);
      else if (heading) this.text(foot, heading, this.legend.teams[frame.team], 14);
    });
  }
}
