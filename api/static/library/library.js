// The first page: the matches, the upload form and the jobs.

import { card, field, fill, h, link, select, table, words } from "../common/dom.js";
import { jobList, progressBar } from "../common/jobs.js";

const PAGE = 50;

async function uploadForm(api, jobs) {
  const { schemas } = (await (await fetch("openapi.json", { signal: api.signal })).json()).components;
  const choices = (name) => {
    const property = schemas.NewMatch.properties[name];
    // A choice that has no default starts blank, so that no match is read as the wrong sport.
    const required = Boolean(property.enum) && !property.default;
    const values = property.default ? property.enum : ["", ...(property.enum ?? property.anyOf[0].enum)];
    const blank = required ? "choose" : "the provider’s own";
    return select(values.map((value) => [value, words(value || blank)]), property.default, { name, required });
  };
  const files = (name) => h("input", { type: "file", name, multiple: true });
  const [progress, send] = [progressBar(), h("button.primary", {}, "Upload")];

  async function onsubmit(event) {
    event.preventDefault();
    const form = new FormData(event.target);
    send.disabled = true;
    try {
      const job = await progress.during("Uploading", (advance) => api.upload(form, advance));
      jobs.refresh();
      await progress.during("Reading", (advance) => api.wait(job, advance));
      if (!api.signal.aborted) location.hash = link({ match: job.match_id });
    } finally {
      send.disabled = false;
    }
  }

  const example = '{"pitch": {"length": 100, "width": 64}}';
  return h(
    "form.stack",
    { onsubmit },
    field("Name", h("input", { name: "name", maxLength: 200 })),
    h("div.pair", {}, field("Sport", choices("sport")), field("Provider", choices("provider"))),
    field("Tracking files", files("tracking")),
    field("Event files", files("events")),
    field("Format of the events", choices("event_provider")),
    field("Metadata files", files("meta")),
    field("Options, as JSON", h("textarea", { name: "options", rows: 2, placeholder: example, spellcheck: false })),
    send,
    progress,
  );
}

export async function libraryPage(page, api) {
  const list = h("div");
  let offset = 0;

  async function showMatches(from = offset) {
    const found = await api.get("matches", { limit: PAGE, offset: (offset = from) });
    const rows = found.items.map((match) => [
      h("a", { href: link({ match: match.id }) }, match.name ?? `Match ${match.id.slice(0, 8)}`),
      words(match.sport),
      words(match.provider),
      new Date(match.created_at).toLocaleDateString([], { dateStyle: "medium" }),
    ]);
    const turn = (label, to) => h("button", { onclick: () => showMatches(to) }, label);
    fill(
      list,
      table(["Match", "Sport", "Provider", "Uploaded"], rows, "No matches yet. Upload one to begin."),
      h("div.row", {}, offset > 0 && turn("Newer", offset - PAGE), found.next_offset && turn("Older", found.next_offset)),
    );
  }

  await showMatches();
  const [jobs, upload] = [jobList(api, {}, showMatches), card("Upload a match")];
  fill(page, h("div.columns", {}, h("div.stack", {}, card("Matches", list), card("Jobs", jobs)), upload));
  upload.append(await uploadForm(api, jobs));
}
