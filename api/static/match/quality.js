// What was read from a match's files, what had to be inferred or repaired, and its jobs.

import { card, clock, fill, h, table, words } from "../common/dom.js";
import { jobList } from "../common/jobs.js";

export function dataPage(page, { api, match, path }) {
  const count = (number) => number.toLocaleString("en");
  const size = (team) => match.players.filter((player) => player.team === team).length;
  const facts = {
    Sport: words(match.sport),
    Provider: words(match.provider),
    Pitch: `${+match.pitch.length.toFixed(2)} × ${+match.pitch.width.toFixed(2)} m`,
    Frames: count(match.frames) + (match.frame_rate ? ` at ${+match.frame_rate.toFixed(2)} Hz` : ""),
    "With a map": count(match.playable_frames),
    Players: `${size("home")} home, ${size("away")} away`,
    Events: count(match.events),
    Ball: words(match.ball),
  };
  const findings = Object.entries(match.quality).map(([subject, finding]) => [
    words(subject),
    h(`span.status.${finding.action}`, {}, finding.action),
    count(finding.count),
    words(finding.detail[0]) + finding.detail.slice(1),
  ]);
  const periods = match.periods.map((period) => [
    String(period.period),
    `${clock(period.start, 0)} to ${clock(period.end, 0)}`,
    period.home_direction === "+x" ? "Right" : "Left",
  ]);

  async function remove() {
    if (!confirm("Delete this match, with its files and all its results?")) return;
    await api.request("DELETE", path);
    location.hash = "";
  }

  const clean = "Nothing had to be inferred, repaired or dropped.";
  const quality = card("Quality", table(["Subject", "Action", "Cases", "Details"], findings, clean));
  const about = card(
    "Match",
    h("dl", {}, Object.entries(facts).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    table(["Period", "Time", "Home attacks"], periods),
    h("button.danger", { onclick: remove }, "Delete match"),
  );
  const jobs = card("Jobs", jobList(api, { match_id: match.id }));
  fill(page, h("div.columns", {}, h("div.stack", {}, quality, jobs), about));
}
