// The passes that are open to the holder, as arrows on the pitch and as a table beside it.

import { badge, fill, h, percent, playerName, setText, signed } from "../common/dom.js";

export const OPTION_COLOURS = { best: "#0f7a56", gain: "#4fae80", loss: "#7f8b98" };
const LIKELY = 0.2; // An option that is picked this often is labelled on the pitch.

/** A chance is never rounded to a certainty. */
const chance = (value) => (value > 0.99 ? ">99%" : value < 0.01 ? "<1%" : `${Math.round(100 * value)}%`);
const points = (value) => (Math.abs(value) < 0.0005 ? "0.0" : signed(value, Math.abs(100 * value).toFixed(1)));
const bestFirst = (a, b) => b.best - a.best || a.offside - b.offside || b.value - a.value;

/** Turns an answer of `evaluate/passes` into what is drawn. */
export function sceneOptions({ threat, best, options }) {
  const rows = options.map((option) => ({ ...option, ...option.target, best: option.player === best }));
  return { threat, rows: rows.sort(bestFirst) };
}

/** Turns a pass of the match's analysis into what is drawn. */
export function passOptions(pass) {
  const chosen = pass.options.find((option) => option.chosen);
  const end = pass.end_x === null ? chosen && [chosen.x, chosen.y] : [pass.end_x, pass.end_y];
  return { threat: pass.threat, rows: pass.options.toSorted(bestFirst), pass, end };
}

export function describePass({ completed, player_name: from, receiver_name: to }) {
  [from, to] = [from, to].map((name) => name?.replaceAll("_", " "));
  return `${completed === null ? "Pass" : completed ? "Completed pass" : "Failed pass"}${from ? ` by ${from}` : ""}${to ? ` to ${to}` : ""}`;
}

const colourOf = (row) => OPTION_COLOURS[row.best ? "best" : row.value > 0 && !row.offside ? "gain" : "loss"];

export function drawOptions(pitch, ball, { rows, end }) {
  for (const row of rows.toReversed()) {
    const width = Math.max(1 + 7 * row.selection, row.best ? 3 : 0);
    pitch.arrow(ball, [row.x, row.y], { stroke: colourOf(row), width, dash: row.offside ? [2, 4] : [], alpha: 0.9 });
  }
  if (end) pitch.arrow(ball, end, { stroke: pitch.legend.accent, width: 2.5, dash: [7, 4] });
}

/** Labels the options that matter with their chance of arriving and their value. */
export function labelOptions(pitch, ball, { rows }, selectedId) {
  const taken = [];
  for (const row of rows.filter((own) => own.best || own.chosen || own.selection >= LIKELY || own.player === selectedId)) {
    const [x, y] = pitch.toPixels([row.x, row.y]);
    const away = Math.sign(ball[1] - row.y) || 1;
    const clear = (top) => taken.every((other) => Math.abs(other[0] - x) > 80 || Math.abs(other[1] - top) > 18);
    const spot = [x, [24, 42, -24, 60].map((offset) => y + away * offset).find(clear) ?? y + away * 24];
    taken.push(spot);
    const colour = row.best ? OPTION_COLOURS.best : row.chosen ? pitch.legend.accent : pitch.legend.lines;
    pitch.label(spot, row.offside ? "offside" : `${chance(row.completion)} · ${points(row.value)}`, colour);
  }
}

export class OptionTable {
  constructor(match, onSelect) {
    Object.assign(this, { match, onSelect });
    [this.about, this.list] = [h("p.muted"), h("ol.options")];
    const columns = { Picked: "The chance that a holder picks this pass", Arrives: "The chance that it arrives", Value: "The points of threat that it is expected to add" };
    this.head = h("div.option-head.muted", {}, h("span.name", {}, "To"), Object.entries(columns).map(([name, title]) => h("span.figure", { title }, name)));
    this.node = h("section.card.option-table", { hidden: true }, h("h2", {}, "Pass options"), this.about, this.head, this.list);
  }

  /** `lack` says why there are no options, if there are none. */
  show(options, lack, selected) {
    const threat = options && `Value is the points added to a threat of ${percent(options.threat)}.`;
    const setPiece = options?.pass?.set_piece && "It is a set piece, so none is judged best.";
    setText(this.about, options ? [options.pass && `${describePass(options.pass)}.`, setPiece, threat].filter(Boolean).join(" ") : lack);
    this.head.hidden = !options;
    if (options !== this.options) fill(this.list, options?.rows.map((row) => this.#row(row)));
    this.options = options;
    for (const button of this.list.querySelectorAll("button")) button.ariaPressed = +button.value === selected;
  }

  #row(row) {
    const index = this.match.players.findIndex(({ id }) => id === row.player);
    const player = this.match.players[index];
    const figures = [chance(row.selection), row.offside ? "offside" : chance(row.completion), points(row.value)];
    const parts = [
      badge(player),
      h("span.name", {}, playerName(player)),
      row.chosen && h("span.mark.played", {}, "played"),
      row.best && h("span.mark.best", {}, "best"),
      figures.map((text) => h("span.figure", {}, text)),
    ];
    return h("li", {}, h("button", { value: index, onclick: () => this.onSelect(index) }, ...parts));
  }
}
