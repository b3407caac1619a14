// The jobs whose results Play shows. It keeps to the standard ones, whatever others have asked for since.

import { ApiError } from "../common/api.js";
import { notify } from "../common/dom.js";
import { forecastJob } from "./forecast.js";
import { Windows } from "../pitch/frames.js";

const RATE = 5; // maps a second in a standard job

const given = (value) => value != null && !(typeof value === "object" && !Object.keys(value).length);

/** Says how a maps job's values differ from the model's usual ones. Version 0.1.0 recorded no choices. */
function differences({ choices }) {
  if (!choices) return ["made by version 0.1.0"];
  const { component, frames, grid, parameter_set: set, params } = choices;
  return [
    component && `${component} part only`,
    frames === "events" && "at events only",
    frames?.rate < RATE && `${frames.rate} a second`,
    grid && `${grid.nx} × ${grid.ny} cells`,
    set && `parameters “${set}”`,
    given(params) && "changed parameters",
  ].filter(Boolean);
}

function density({ choices }) {
  return choices.frames === "all" ? "every frame" : choices.frames?.rate > RATE ? `${choices.frames.rate} a second` : null;
}

export const isStandard = (job) => !differences(job).length;
export const describe = (job) => (isStandard(job) ? ["standard", density(job)].filter(Boolean) : differences(job)).join(", ");

export class Sources {
  maps = null; // {model, scale, job, result, pinned}; it has no job until there is one to show
  ballJob = null;
  forecastJob = null;

  /** `onChange` is told when another job is shown, and `onLoad` when more of one has arrived. */
  constructor(context, progress, onChange, onLoad) {
    Object.assign(this, context, { context, progress, onChange, onLoad });
    this.#openWindows();
  }

  async listJobs() {
    const list = async (kind) => {
      const jobs = await this.api.items("jobs", { match_id: this.match.id, kind, status: "succeeded" });
      return jobs.filter((job) => !job.outdated);
    };
    const [maps, balls, forecasts] = await Promise.all(["maps", "ball", "forecast"].map(list));
    const results = await Promise.all(balls.map((job) => this.api.get(`jobs/${job.id}/result`)));
    const fromEvents = ({ hide_tracked, causal, method }) => hide_tracked && !causal && method === "flight";
    const whole = forecasts.filter(({ choices }) => choices && !choices.horizon && !(choices.stride > 1));
    this.mapJobs = maps;
    this.found = {
      ball: balls.find((_, at) => fromEvents(results[at])),
      forecast: whole.find(({ choices }) => !choices.forecaster_id) ?? whole[0],
    };
  }

  /** Tells what can work for this match and this key. */
  get offers() {
    const { match, canWrite, found } = this;
    const continuous = Boolean(match.frame_rate) && !match.snapshots;
    return {
      maps: match.playable_frames > 0,
      forecast: continuous && match.ball !== "none" && Boolean(canWrite || found.forecast),
      ball: continuous && match.ball === "tracked" && match.events > 0 && Boolean(canWrite || found.ball),
      clip: continuous && canWrite,
      sequence: match.ball !== "none",
    };
  }

  jobsOf(model) {
    return this.mapJobs.filter((job) => job.subject === model);
  }

  standardJob(model) {
    const standard = this.jobsOf(model).filter(isStandard);
    return standard.find((job) => !density(job)) ?? standard[0];
  }

  run(label, request) {
    return this.progress.during(label, (advance) => this.api.run({ ...request, match_id: this.match.id }, advance));
  }

  /** Shows a model's maps: those of the job that is named, or else the standard ones. */
  async useMaps(model, jobId) {
    const scale = this.legend.models[model];
    const named = this.jobsOf(model).find(({ id }) => id === jobId);
    if (jobId && !named) notify("The maps that this link names have been deleted or are out of date. These are the standard ones.", { error: true });
    let job = named ?? this.standardJob(model);
    const maps = scale ? { model, scale, pinned: named?.id, awaited: Boolean(job) } : null;
    this.maps = maps;
    this.#openWindows();
    this.onChange();
    if (!maps || !(job || this.canWrite)) return;
    if (!job) {
      job = await this.run(`Computing ${scale.title.toLowerCase()}`, { kind: "maps", model });
      this.mapJobs = [job, ...this.mapJobs.filter(({ id }) => id !== job.id)];
    }
    const result = await this.api.get(`jobs/${job.id}/result`).finally(() => (maps.awaited = false));
    if (maps !== this.maps) return;
    this.maps = { ...maps, job, result };
    this.#openWindows();
    this.onChange();
  }

  /** Gives the model, grid and parameters with which `evaluate` makes maps like those shown. */
  get setup() {
    const { model, result } = this.maps;
    const own = result && { component: result.component, params: result.params, grid: { nx: result.grid.nx, ny: result.grid.ny } };
    return { sport: this.match.sport, pitch: this.match.pitch, model, ...own };
  }

  /** `box` is the checkbox, which may be cleared again while the job runs. */
  async useBall(box) {
    await this.#use(box, "ball", () => this.run("Reconstructing the ball", { kind: "ball", hide_tracked: true }), (job) => {
      this.ballJob = job;
      this.#openWindows();
    });
  }

  async useForecast(box) {
    const onTrained = (job) => {
      this.found.forecast = job;
      box.checked = true;
      return this.useForecast(box);
    };
    await this.#use(box, "forecast", () => forecastJob(this.context, this.progress, onTrained), (job) => {
      const load = (window) => this.api.get(`${this.path}/forecasts`, { ...window, job: job.id });
      this.forecastJob = job;
      this.forecasts = job && new Windows(load, this.onLoad);
    });
  }

  async #use(box, kind, make, show) {
    try {
      if (box.checked) this.found[kind] ??= await make();
    } catch (error) {
      // The API names the request's field first, and a coach has filled in none.
      throw error.status === 422 ? new ApiError(422, `No ${kind} could be made for this match: ${error.message.replace(/^[\w.]+: /, "")}.`) : error;
    } finally {
      box.checked &&= Boolean(this.found[kind]);
      show(box.checked ? this.found[kind] : null);
      this.onChange();
    }
  }

  #openWindows() {
    const job = this.maps?.job;
    const source = { model: job?.subject, job: job?.id, ball: this.ballJob?.id, estimated: true };
    this.windows = new Windows((window) => this.api.tensors(`${this.path}/playback`, { ...window, ...source }), this.onLoad);
  }
}
