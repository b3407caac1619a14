// The first page: the matches, to search, filter, sort and label.

import { blank, clock, day, fill, h, link, matchName, setText, words } from "../common/dom.js";
import { filters, latest, sortableTable } from "../common/tables.js";
import { editLabels } from "./labels.js";

const distinct = (values) => [...new Set(values)].sort((a, b) => a.localeCompare(b));

export const sportsOf = (matches) => distinct(matches.map((match) => match.sport)).map((sport) => [sport, words(sport)]);

export function tagChoice(controls, matches) {
  const tags = distinct(matches.flatMap((match) => match.tags));
  const node = controls.choice("tag", "Tag", [["", "Any tag"], ...tags.map((tag) => [tag, tag])]);
  return Object.assign(node, { hidden: !tags.length });
}

function columns({ api, canWrite, reload }) {
  const title = (match) => [
    h("a.title", { href: link({ match: match.id }), title: matchName(match) }, matchName(match)),
    match.simulated && h("span.tag", {}, "Simulated"),
  ];
  const clubs = (match) => [match.home, match.away].filter(Boolean).join(" v ") || null;
  const length = ({ seconds }) => (seconds < 600 ? clock(seconds, 0) : `${Math.round(seconds / 60)} min`);
  const edit = (match) => {
    const onclick = () => editLabels(api, match, { onSaved: reload, onDeleted: reload });
    return h("button", { onclick, ariaLabel: `Edit ${matchName(match)}` }, "Edit");
  };
  return [
    { key: "name", label: "Match", value: matchName, cell: title },
    { key: "teams", label: "Teams", value: (match) => (clubs(match) === matchName(match) ? "" : clubs(match)) || null, cell: (match) => h("span.title", {}, clubs(match)) },
    { key: "date", label: "Played", number: true, cell: (match) => day(match.date) },
    { key: "seconds", label: "Length", number: true, cell: length },
    { key: "sport", label: "Sport", cell: (match) => words(match.sport) },
    { key: "tags", label: "Tags", value: (match) => match.tags.join() || null, cell: (match) => match.tags.map((tag) => h("span.status", {}, tag)) },
    { key: "created_at", label: "Uploaded", number: true, cell: (match) => day(match.created_at) },
    { key: "edit", number: true, value: () => canWrite || null, cell: edit },
  ];
}

export async function libraryPage(page, context) {
  const { api, place, canWrite } = context;
  const all = await api.items("matches");
  const upload = canWrite && h("a.button.primary", { href: link({ view: "upload" }) }, "Upload a match");
  if (!all.length) {
    const why = canWrite ? "Upload a match’s tracking or events, and it will be analysed." : "This key may only read, and nothing has been uploaded.";
    return fill(page, blank("No matches yet", why, upload));
  }
  const table = sortableTable(columns(context), place, { usual: "created_at", empty: "No match fits this search." });
  const count = h("span.muted");
  const load = latest(
    () => (place.search || place.sport || place.tag ? api.items("matches", { search: place.search, sport: place.sport, tag: place.tag }) : all),
    (found) => {
      setText(count, found.length < all.length ? `${found.length} of ${all.length}` : String(all.length));
      table.show(found);
    },
  );
  const controls = filters(place, load);
  const search = controls.input("search", "Search", { type: "search", placeholder: "Search by match or team", maxLength: 200 });
  const tools = h("div.row.filters", {}, search, controls.choice("sport", "Sport", [["", "Any sport"], ...sportsOf(all)]), tagChoice(controls, all));
  await load();
  const head = h("div.row", {}, h("h2", {}, "Matches"), count, h("span.fills"), upload);
  fill(page, h("div.wide.library", {}, h("section.card", {}, head, tools, table)));
}
