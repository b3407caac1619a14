// Chooses the page from the address, and asks for a key where there is none.

import { Api, ApiError, session } from "./common/api.js";
import { dataPage } from "./match/quality.js";
import { card, field, fill, h, link, notify, shirt, words } from "./common/dom.js";
import { libraryPage } from "./library/library.js";
import { playPage } from "./play/play.js";
import { runsPage } from "./runs/runs.js";

const VIEWS = new Map([
  ["play", ["Play", playPage]],
  ["runs", ["Runs", runsPage]],
  ["data", ["Quality and jobs", dataPage]],
]);
const [page, heading, signOut] = ["page", "heading", "sign-out"].map((id) => document.getElementById(id));
let leaving = new AbortController();

function signInPage(refused) {
  // The input has no name, so no way of submitting the form could put the key in an address.
  const key = h("input", { type: "password", required: true, autocomplete: "current-password", pattern: "\\s*\\w+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    session.key = key.value.trim();
    route();
  };
  const form = h(
    "form.stack",
    { onsubmit },
    h("p.muted", {}, "The service prints a key when it first starts, and “offball keys create” makes more."),
    field("API key", key),
    refused && h("p.refused", { role: "alert" }, words(refused)),
    h("button.primary", {}, "Sign in"),
  );
  fill(page, h("div.narrow", {}, card("Sign in", form)));
  key.focus();
}

function showHeading(match, current) {
  const clubs = [match.teams.home?.name, match.teams.away?.name].filter(Boolean).join(" v ");
  const name = match.name ?? (clubs || `${words(match.sport)} match`);
  const tabs = [...VIEWS].map(([view, [label]]) =>
    h("a", { href: link({ match: match.id, view }), ariaCurrent: view === current ? "page" : null }, label),
  );
  document.title = `${name} · offball`;
  fill(heading, h("h1", {}, name), match.simulated && h("span.tag", {}, "Simulated"), h("nav", {}, tabs));
}

async function open(place, api) {
  if (!place.match) return libraryPage(page, api);
  const path = `matches/${encodeURIComponent(place.match)}`;
  const [match, legend] = await Promise.all([api.get(path), api.get("legend")]);
  const markings = await api.get(`pitches/${match.sport}`, match.pitch);
  for (const [name, colour] of Object.entries({ ...legend.teams, accent: legend.accent })) {
    document.documentElement.style.setProperty(`--${name}`, colour);
  }
  for (const player of match.players) player.label = shirt(player, match);
  const view = VIEWS.has(place.view) ? place.view : "play";
  showHeading(match, view);
  await VIEWS.get(view)[1](page, { api, match, path, legend, markings, place, canWrite: true });
}

async function route(refused) {
  leaving.abort();
  leaving = new AbortController();
  [page, heading, document.getElementById("notices")].forEach((node) => fill(node));
  document.title = "offball";
  signOut.hidden = !session.key;
  if (!session.key) return signInPage(refused);
  await open(Object.fromEntries(new URLSearchParams(location.hash.slice(1))), new Api(leaving.signal));
}

function leave(refused) {
  session.key = null;
  route(refused);
}

// Every refusal that a page does not deal with itself ends here.
addEventListener("unhandledrejection", (event) => {
  const error = event.reason;
  if (error instanceof ApiError && error.status === 401) leave(error.message);
  else if (error instanceof ApiError) notify(error.message, { error: true });
  else if (error?.name !== "AbortError") return;
  event.preventDefault();
});
addEventListener("hashchange", () => route());
signOut.onclick = () => leave();
route();
