// Beside the pitch: the players ranked by their space, and the events around the moment.

import { badge, clock, fill, floorIndex, h, percent, playerName, select, setText, words } from "../common/dom.js";
import { TEAMS } from "./frames.js";
import { isChance } from "./timeline.js";

const EVENTS_SHOWN = 5;

export class Ranking {
  constructor(match, onSelect, onChange) {
    this.match = match;
    const spans = [["now", "Now"], ["match", "Mean in attack"]];
    this.span = select(spans, "now", { ariaLabel: "Rank players by", onchange: onChange });
    this.rows = match.players.map((player, index) => {
      const [bar, value] = [h(`span.bar.${player.team}`), h("span.value")];
      const name = h("span.name", {}, playerName(player), player.keeper && h("span.muted", {}, " keeper"));
      const parts = [badge(player), name, h("span.track", {}, bar), value];
      const button = h("button", { onclick: () => onSelect(index) }, parts);
      return { index, team: player.team, keeper: player.keeper, bar, value, button, node: h("li", {}, button) };
    });
    this.list = h("ol.ranking");
    this.about = h("p.muted", { hidden: true });
    this.node = h("section.card.grows", {}, h("div.row.spread", {}, h("h2", {}, "Space created"), this.span), this.about, this.list);
  }

  /** Says what sets the maps that are shown apart from the model's usual ones. */
  describe(maps) {
    const [result, choices] = [maps?.result ?? {}, maps?.choices ?? {}];
    const parts = [
      result.component && `${result.component} part only`,
      result.sampling === "events" && "at events only",
      choices.parameter_set && `parameters “${choices.parameter_set}”`,
      Object.keys(choices.params ?? {}).length && "changed parameters",
    ].filter(Boolean);
    setText(this.about, `These maps: ${parts.join(", ")}.`);
    this.about.hidden = !parts.length;
  }

  /** `totals` is the maps job's result. */
  show(frame, totals, scale, selected, period) {
    const now = this.span.value === "now";
    // An anonymous track has totals for each period.
    const own = totals?.players.filter((row) => (row.period ?? period) === period);
    const means = new Map(own?.map(({ id, share }) => [id, share.mean]));
    const share = (index) => (now ? frame?.map?.shares[index] : means.get(this.match.players[index].id)) ?? NaN;
    // The attackers come first. Only in a map of control is a defender's share the same measure.
    const behind = (row) => now && row.team !== (frame?.team ?? TEAMS[0]);
    const ranked = this.rows
      .filter((row) => !Number.isNaN(share(row.index)) && (scale.two_sided || !behind(row)))
      .sort((a, b) => behind(a) - behind(b) || a.keeper - b.keeper || share(b.index) - share(a.index));
    // A keeper has all the empty space behind the team, which nobody created.
    const most = Math.max(0, ...ranked.map((row) => (row.keeper ? 0 : share(row.index)))) || 1;
    const area = this.match.pitch.length * this.match.pitch.width;
    for (const { index, bar, value, button } of ranked) {
      bar.style.width = `${100 * Math.min(share(index) / most, 1)}%`;
      setText(value, scale.top ? `${Math.round(share(index) * area).toLocaleString("en")} m²` : percent(share(index), most < 0.001 ? 4 : 2));
      button.ariaPressed = index === selected;
    }
    const { children } = this.list;
    if (children.length === ranked.length && ranked.every((row, place) => children[place] === row.node)) return;
    const focused = this.list.contains(document.activeElement) && document.activeElement;
    fill(this.list, ranked.map((row) => row.node));
    if (focused) focused.focus({ preventScroll: true });
  }
}

export class EventList {
  constructor(match, onSeek) {
    this.players = new Map(match.players.map((player) => [player.id, player]));
    // The buttons stay while their text changes, and so keep the keyboard's focus.
    this.buttons = Array.from({ length: EVENTS_SHOWN }, (_, place) =>
      h("button", { onclick: () => onSeek(this.events[this.first + place].time) }),
    );
    const list = h("ol.events", {}, this.buttons.map((button) => h("li", {}, button)));
    this.node = h("section.card", {}, h("h2", {}, "Events"), list);
  }

  show(events, time) {
    if (events !== this.events) [this.events, this.times, this.last] = [events, events.map((e) => e.time), null];
    const last = floorIndex(this.times, time + 0.05);
    if (last === this.last) return;
    [this.last, this.first] = [last, Math.max(0, Math.min(last - 2, events.length - EVENTS_SHOWN))];
    this.node.hidden = !events.length;
    this.buttons.forEach((button, place) => {
      const event = events[this.first + place];
      Object.assign(button, { hidden: !event, ariaCurrent: this.first + place === last });
      if (!event) return;
      const [player, what] = [this.players.get(event.From), words(event.Type ?? "event")];
      fill(
        button,
        h("span.muted", {}, clock(event.time, 0)),
        player ? badge(player) : h(`span.shirt.${event.team ?? "nobody"}`),
        h("span.name", {}, h(isChance(event) ? "b" : "span", {}, what), h("span.muted", {}, ` ${event.Subtype ?? ""}`)),
      );
    });
  }
}
