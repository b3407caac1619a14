// Watching jobs.

import { fill, h, link, table, words } from "./dom.js";

const live = (job) => job.status === "queued" || job.status === "running";

/** Builds a labelled bar that is shown while `during` runs something. */
export function progressBar() {
  const node = h("div.progress");
  node.during = async (label, work) => {
    const bar = h("progress", { max: 1, value: 0 });
    const row = node.appendChild(h("label", {}, label, bar));
    try {
      return await work((done) => (bar.value = done));
    } finally {
      row.remove();
    }
  };
  return node;
}

/** Lists the newest jobs and keeps them up to date. `onChange` is told when one starts or ends. */
export function jobList(api, query, onChange = () => {}) {
  const [node, bars] = [h("div.scrolls"), new Map()];
  let shown, timer;

  function row(job) {
    bars.set(job.id, h("progress", { max: 1, ariaLabel: "Progress" }));
    const cancel = () => api.request("DELETE", `jobs/${job.id}`).then(node.refresh);
    const name = words(job.kind) + (job.subject ? ` (${job.subject})` : "");
    return [
      job.match_id && !query.match_id && job.status === "succeeded" ? h("a", { href: link({ match: job.match_id }) }, name) : name,
      new Date(job.created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
      h(`span.status.${job.status}`, {}, job.outdated ? "out of date" : job.status),
      live(job) ? h("span.row", {}, bars.get(job.id), h("button", { onclick: cancel }, "Cancel")) : job.error,
    ];
  }

  node.refresh = async () => {
    if (api.signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(node.refresh, 5000);
    const { items } = await api.get("jobs", { ...query, limit: 20 });
    // Rebuilding takes the keyboard's focus away, so do it only when a status has changed.
    const state = items.map((job) => job.id + job.status).join();
    if (state !== shown) {
      fill(node, table(["Job", "Asked for", "Status", "Details"], items.map(row), "No jobs yet."));
      if (shown !== undefined) onChange();
      shown = state;
    }
    for (const job of items) bars.get(job.id).value = job.progress;
    if (items.some(live)) {
      clearTimeout(timer);
      timer = setTimeout(node.refresh, 500);
    }
  };
  node.refresh();
  return node;
}
