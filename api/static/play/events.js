// A period's events: the list beside the pitch, and stepping from one to the next.

import { badge, clock, fill, floorIndex, h, playerName, select, words } from "../common/dom.js";

export const isChance = (event) => ["shot", "goal", "own_goal"].includes(event.Action);
export const eventName = (event) => words(event.Type ?? "event");

/** Gives the events by period, each at the exact time of its frame. `all` is the answer of the `frames` route. */
export function eventsByPeriod(rows, all, match) {
  const events = rows.map((row) => {
    const frameTime = all.time[row["Start Frame"]];
    // Between freeze frames there is nothing to show.
    const unseen = match.snapshots && frameTime === undefined;
    return { ...row, time: frameTime ?? row["Start Time [s]"], team: row.Team?.toLowerCase(), unseen };
  });
  return Map.groupBy(events.sort((a, b) => a.time - b.time), (event) => event.Period);
}

export class EventList {
  events = [];

  constructor(match, onSeek) {
    this.players = new Map(match.players.map((player) => [player.id, player]));
    this.onSeek = onSeek;
    this.list = h("ol.events");
    this.filter = select([["all", "All"], ["chances", "Shots and scores"]], "all", { ariaLabel: "Kind of event", onchange: () => this.open(this.events) });
    this.node = h("section.card.grows", {}, h("div.row.spread", {}, h("h2", {}, "Events"), this.filter), this.list);
  }

  open(events) {
    const listed = this.filter.value === "all" ? events : events.filter(isChance);
    this.events = events;
    this.node.hidden = !events.length;
    this.buttons = new Map(listed.map((event) => [event, this.#button(event)]));
    this.stops = listed.filter((event) => !event.unseen);
    this.times = this.stops.map((event) => event.time);
    this.marked = null;
    fill(this.list, [...this.buttons.values()].map((button) => h("li", {}, button)));
    this.show(this.time);
  }

  #button(event) {
    const player = this.players.get(event.From);
    const title = event.unseen ? "This event has no frame" : player ? playerName(player) : "";
    return h(
      "button",
      { onclick: () => this.#go(event), disabled: event.unseen, title, tabIndex: -1 },
      h("span.muted", {}, clock(Math.trunc(event.time), 0)),
      player ? badge(player) : h(`span.shirt.${event.team ?? "nobody"}`),
      h("span.name", {}, h(isChance(event) ? "b" : "span", {}, eventName(event)), h("span.muted", {}, ` ${event.Subtype ?? ""}`)),
    );
  }

  #go(event) {
    this.chosen = event;
    this.onSeek(event.time);
  }

  /** Gives the place among the stops of the last event so far. Of several on one frame, it is the one that was chosen. */
  #place(time) {
    const chosen = this.chosen?.time === time ? this.stops.indexOf(this.chosen) : -1;
    return chosen >= 0 ? chosen : floorIndex(this.times, time);
  }

  step(time, sign) {
    const place = this.#place(time);
    const event = this.stops[sign < 0 && this.times[place] < time ? place : place + sign];
    if (event) this.#go(event);
  }

  show(time) {
    this.time = time;
    const button = this.buttons.get(this.stops[this.#place(time)]);
    if (button === this.marked) return;
    // Only the marked row is a stop for the Tab key, as a period may have thousands.
    if (this.marked) Object.assign(this.marked, { ariaCurrent: null, tabIndex: -1 });
    if (button) Object.assign(button, { ariaCurrent: true, tabIndex: 0 });
    this.marked = button;
    const { list } = this;
    const top = button?.parentNode.offsetTop ?? 0;
    const inView = top >= list.scrollTop && top + (button?.offsetHeight ?? 0) <= list.scrollTop + list.clientHeight;
    // The rows never move under a mouse.
    if (!inView && !(list.matches(":hover") && matchMedia("(hover)").matches)) list.scrollTop = top - list.clientHeight / 4;
  }
}
