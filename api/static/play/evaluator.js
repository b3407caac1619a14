// What the service computes at once for a frame on the screen: its map or its pass options.

import { clamp } from "../common/dom.js";

const attacks = (match, frame, index) => match.players[index]?.team === frame.team;

/** Tells whether a frame has all that a scene needs: a ball, a team in possession and both teams. */
export function isScene(match, frame) {
  const attacking = frame.players.filter(({ index }) => attacks(match, frame, index)).length;
  return Boolean(frame.ball) && attacking > 0 && attacking < frame.players.length;
}

export const isHeld = (match, frame) => attacks(match, frame, frame.holder) && frame.players.some(({ index }) => index === frame.holder);

export function sceneOf(match, frame) {
  const players = frame.players.map(({ index, x, y, vx, vy, keeper }) => {
    const { id, team } = match.players[index];
    return { id, team, x, y, vx: clamp(vx, -20, 20), vy: clamp(vy, -20, 20), keeper };
  });
  return {
    attacking_team: frame.team,
    direction: frame.direction > 0 ? "+x" : "-x",
    ball: { x: frame.ball[0], y: frame.ball[1] },
    holder: isHeld(match, frame) ? match.players[frame.holder].id : null,
    restart: frame.restart,
    players,
  };
}

/** Turns an answer of `evaluate` into a frame's `map`. */
export function mapOf(match, answer) {
  const shares = new Map([...answer.players, ...answer.defenders].map(({ id, share }) => [id, share]));
  return {
    grid: answer.grid,
    values: Float32Array.from(answer.values.flat()),
    total: answer.team_value,
    shares: match.players.map(({ id }) => shares.get(id) ?? NaN),
  };
}

/** Sends one request at a time, always the newest. */
export class Evaluator {
  #last = {};

  constructor(api, route, convert, onLoad) {
    Object.assign(this, { api, route, convert, onLoad });
  }

  /**
   * Gives the answer to `request`, or undefined until it has come. Meanwhile an earlier answer of the
   * same `series` stands in, so that a drag does not flicker, unless the service is out of reach.
   */
  of(request, series) {
    const key = JSON.stringify(request);
    this.wanted = { request, key, series };
    if (key === this.#last.key) return this.#last.answer;
    if (!this.asking) this.#catchUp();
    return series && series === this.#last.series && !this.api.failing ? this.#last.answer : undefined;
  }

  async #catchUp() {
    this.asking = true;
    try {
      while (this.wanted.key !== this.#last.key) {
        const { request, key, series } = this.wanted;
        let answer = null; // A request that is refused is not sent again.
        try {
          answer = this.convert(await this.api.post(this.route, request));
        } finally {
          this.#last = { key, series, answer };
          this.onLoad();
        }
      }
    } finally {
      this.asking = false;
    }
  }
}
