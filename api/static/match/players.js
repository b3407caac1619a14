// The table of a match's players.

import { fill, h, link, setText, words } from "../common/dom.js";
import { filters, sortableTable } from "../common/tables.js";
import { analysisWith, person, saveMenu, tablePage, teamChoice } from "./analysis.js";
import { MEASURES_NOTE, MEASURE_COLUMNS, groupChoice, inGroup } from "./measures.js";

export async function playersPage(page, context) {
  const { api, match, path, place } = context;
  const analysis = await analysisWith("players", page, context);
  if (!analysis) return;
  const rows = await api.items(`${path}/players`, { job: analysis.job });
  const their = (view, row) => link({ match: match.id, view, player: row.player });
  const first = (row) => their(analysis.missing.runs || !row.runs ? "passes" : "runs", row);
  const counted = (column) => ({ ...column, cell: (row) => h("a", { href: their(column.key, row) }, String(row[column.key])) });
  const columns = [
    { key: "name", label: "Player", names: true, cell: (row) => h("a", { href: first(row) }, person(match, row.player, row.name, row.team)) },
    { key: "role", label: "Role", cell: (row) => words(row.role) },
    ...MEASURE_COLUMNS.map((column) => (["passes", "runs"].includes(column.key) ? counted(column) : column)),
  ];
  const usual = ["threat_offered", "pass_value_added", "minutes"].find((key) => rows.some((row) => row[key] != null)) ?? "name";
  const table = sortableTable(columns, place, { usual, empty: "No player fits these filters." });
  const count = h("span.muted");
  const controls = filters(place, show);
  const query = () => ({ job: analysis.job, team: place.team });
  const tools = [teamChoice(match, controls), groupChoice(controls, rows), saveMenu(context, "players", query, { playlist: false })];

  function show() {
    const kept = inGroup(rows, place).filter((row) => !place.team || row.team === place.team);
    setText(count, `${kept.length} of ${rows.length}. ${MEASURES_NOTE}`);
    table.show(kept);
  }

  show();
  fill(page, tablePage("Players", count, tools, table));
}
