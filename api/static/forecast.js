// The forecast path of the ball, with its interval.

import { floorIndex, notify } from "./dom.js";

const QUICK = { architecture: "pooled_ridge", horizon: 32 }; // trains in a moment, and without torch
const LASTS = 0.25; // s: an older forecast is not drawn
const BAND = 2.2; // marker radii to each side of the path

/** Gives the match's forecast job. If there is no forecaster yet, offers to train one and calls `retry`. */
export async function forecastJob({ api, match }, progress, retry) {
  const run = (label, request) => progress.during(label, (advance) => api.run(request, advance));
  const forecast = (forecaster_id) => run("Forecasting", { kind: "forecast", match_id: match.id, forecaster_id });
  const found = await api.finished(match, "forecast");
  if (found) return found;
  const train = async () => {
    await forecast((await run("Training", { kind: "train", match_ids: [match.id], ...QUICK })).id);
    retry();
  };
  let lack = `There is no forecaster for ${match.sport} yet.`;
  try {
    if ((await api.get("forecasters", { sport: match.sport, limit: 1 })).total) return await forecast();
  } catch (error) {
    if (error.status !== 422) throw error;
    lack = error.message;
  }
  notify(lack, { action: { label: "Train on this match", run: train } });
  return null;
}

export function drawForecast(pitch, answer, time) {
  answer.times ??= answer.forecasts.map((forecast) => forecast.time);
  const forecast = answer.forecasts[floorIndex(answer.times, time + 0.01)];
  if (!forecast || time - forecast.time > LASTS) return;
  const { origin, progress, low, high } = forecast;
  const [sign, { accent }] = [forecast.direction === "+x" ? 1 : -1, pitch.legend];
  const path = forecast.path ?? progress.map((metres) => [origin[0] + sign * metres, origin[1]]);
  const [x, y] = path.at(-1);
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
  return answer.forecasts[0]?.low ? `${ahead}, 80% interval` : ahead;
}
