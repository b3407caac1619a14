// What was read from a match's files, what had to be inferred or repaired, its corrections and its jobs.

import { card, clock, day, fill, h, sentence, table, words } from "../common/dom.js";
import { jobList } from "../common/jobs.js";
import { editLabels } from "../library/labels.js";
import { correctionsForm } from "./corrections.js";

const ADVICE = /; options\.(\w+) sets (?:it|them|this)$/;

export async function qualityPage(page, context) {
  const { api, match, path, canWrite, reload } = context;
  const [options, { providers }, sports] = await Promise.all([`${path}/options`, "providers", "sports"].map((route) => api.get(route)));
  const provider = providers.find(({ name }) => name === match.provider);
  const form = canWrite && correctionsForm(context, options, provider, sports);
  const count = (number) => number.toLocaleString("en");
  const size = (team) => match.players.filter((player) => player.team === team).length;
  const facts = {
    Sport: words(match.sport),
    Played: match.date ? day(match.date) : "Not known",
    Provider: provider?.title ?? match.provider,
    Pitch: `${+match.pitch.length.toFixed(2)} × ${+match.pitch.width.toFixed(2)} m`,
    Frames: count(match.frames) + (match.frame_rate ? ` at ${+match.frame_rate.toFixed(2)} Hz` : ""),
    "With a map": count(match.playable_frames),
    Players: `${size("home")} home, ${size("away")} away`,
    Events: count(match.events),
    Ball: words(match.ball),
  };

  function details({ detail }) {
    const option = detail.match(ADVICE)?.[1];
    const correct = form && option && h("button.plain", { onclick: () => form.focusOn(option) }, "Correct");
    return h("span.detail", {}, sentence(detail.replace(ADVICE, "")), " ", correct);
  }

  const findings = Object.entries(match.quality).map(([subject, finding]) => [
    words(subject),
    h(`span.status.${finding.action}`, {}, finding.action),
    count(finding.count),
    details(finding),
  ]);
  const periods = match.periods.map((period) => [
    String(period.period),
    `${clock(period.start, 0)} to ${clock(period.end, 0)}`,
    period.home_direction === "+x" ? "Right" : "Left",
  ]);
  const edit = () => editLabels(api, match, { onSaved: reload, onDeleted: () => location.replace("#") });

  const clean = "Nothing had to be inferred, repaired or dropped.";
  const quality = h("div.findings", {}, card("Quality", table(["Subject", "Action", "Cases", "Details"], findings, clean)));
  const about = card(
    "Match",
    h("dl", {}, Object.entries(facts).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
    table(["Period", "Time", "Home attacks"], periods),
    canWrite && h("button", { onclick: edit }, "Rename, tag or delete"),
  );
  const jobs = card("Jobs", jobList(context, { match_id: match.id }));
  fill(page, h("div.wide.columns", {}, h("div.stack", {}, quality, form && card("Corrections", form), jobs), about));
}
