// The forecast paths of the players and of the ball, with the ball's interval and its futures.

import { floorIndex, notify } from "../common/dom.js";

const QUICK = { architecture: "pooled_ridge", horizon: 32 }; // trains in a moment, and without torch
const MOST_MATCHES = 10; // to train on
const LASTS = 0.25; // s: an older forecast is not drawn
const BAND = 2.2; // marker radii to each side of the path

/**
 * Runs the match's forecast job. With no forecaster, it offers to train one on other matches and
 * then gives `onTrained` the job. A forecaster that had seen this match would look better than it is.
 */
export async function forecastJob({ api, match }, progress, onTrained) {
  const run = (label, request) => progress.during(label, (advance) => api.run(request, advance));
  const forecast = (forecaster_id) => run("Forecasting", { kind: "forecast", match_id: match.id, forecaster_id });
  try {
    return await forecast();
  } catch (error) {
    if (error.status !== 422 || !error.message.startsWith("forecaster_id")) throw error;
  }
  const { items } = await api.get("matches", { sport: match.sport, limit: MOST_MATCHES });
  const whole = await Promise.allSettled(items.map(({ id }) => api.get(`matches/${id}`)));
  const tracked = (other) => other?.frame_rate && !other.snapshots && other.ball !== "none";
  const suits = (other) => tracked(other) && other.id !== match.id && other.simulated === match.simulated;
  const others = whole.map(({ value }) => value).filter(suits);
  const train = async () => {
    const trained = await run("Training", { kind: "train", match_ids: others.map(({ id }) => id), ...QUICK });
    await onTrained(await forecast(trained.id));
  };
  const lack = `There is no forecaster for ${match.sport} yet.`;
  if (others.length) notify(lack, { action: { label: "Train on the other matches", run: train } });
  else notify(`${lack} Upload another ${match.sport} match to train one on.`);
  return null;
}

export function forecastAt(answer, time) {
  answer.times ??= answer.forecasts.map((forecast) => forecast.time);
  const forecast = answer.forecasts[floorIndex(answer.times, time + 0.01)];
  return time - forecast?.time <= LASTS ? forecast : undefined;
}

/** The path of the player whose id is `selected` stands out. */
export function drawForecast(pitch, answer, time, selected) {
  const forecast = forecastAt(answer, time);
  if (!forecast) return;
  const { origin, progress, low, high } = forecast;
  const [sign, { accent }] = [forecast.direction === "+x" ? 1 : -1, pitch.legend];
  const path = forecast.path ?? progress.map((metres) => [origin[0] + sign * metres, origin[1]]);
  const [x, y] = path.at(-1);
  for (const player of forecast.players ?? []) {
    const stroke = pitch.legend.teams[player.team];
    pitch.path([player.origin, ...player.path], { stroke, width: player.id === selected ? 4 : 1.6, alpha: 0.8, dash: player.estimated ? [4, 3] : [] });
    pitch.circle(player.path.at(-1), 0.55 * pitch.radius, { fill: stroke, alpha: 0.45 });
  }
  for (const future of forecast.futures ?? []) {
    pitch.path([origin, ...future.path], { stroke: accent, width: 1 + 4 * future.chance, dash: [2, 4] });
    pitch.text(pitch.toPixels(future.path.at(-1)), `${Math.round(100 * future.chance)}%`, accent, 11);
  }
  if (low) {
    // The interval is of progress along the pitch, so the band's height means nothing.
    const [from, to] = [low, high].map((bound) => origin[0] + sign * bound.at(-1));
    const side = BAND * pitch.radius;
    const edge = (at) => [[at, y - side], [at, y + side]];
    pitch.path([...edge(from), ...edge(to).reverse()], { fill: accent, alpha: 0.2 });
    for (const at of [from, to]) pitch.path(edge(at), { stroke: accent, width: 2 });
  }
  pitch.path([origin, ...path], { stroke: "white", width: 6, alpha: 0.8 });
  pitch.path([origin, ...path], { stroke: accent, width: 3 });
  pitch.circle([x, y], 0.5 * pitch.radius, { fill: "white", stroke: accent, width: 3 });
}

export function forecastKey(answer) {
  const ahead = `Forecast ${+(answer.horizon * answer.step).toFixed(1)} s`;
  const key = answer.forecasts[0]?.low ? `${ahead}, 80% interval` : ahead;
  return answer.trained_on_match ? `${key} (trained on this match)` : key;
}
