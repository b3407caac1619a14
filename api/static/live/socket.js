// A live stream's socket, which connects again until the stream ends or the page is left.

import { ApiError } from "../common/api.js";
import { session } from "../common/session.js";

const RETRY = 1000; // ms
const [ENDED, REFUSED, BUSY] = [1000, 4000, 4429]; // close codes; a refusal's is 4000 plus its status

/** Calls `handlers[type]` for each message, and `handlers.lost` when the connection drops. Settles when the stream ends. */
export function listen(id, signal, handlers) {
  return new Promise((resolve, reject) => {
    let socket, refusal;

    function connect() {
      if (signal.aborted) return;
      const address = new URL(`v1/live/${encodeURIComponent(id)}`, location.href);
      address.protocol = address.protocol.replace("http", "ws");
      socket = new WebSocket(address, ["offball", `bearer.${session.key}`]);
      socket.onmessage = ({ data }) => {
        const message = JSON.parse(data);
        if (message.type === "error") refusal = message.detail;
        handlers[message.type]?.(message, (reply) => socket.send(JSON.stringify(reply)));
      };
      socket.onclose = ({ code }) => {
        if (code === ENDED || signal.aborted) return resolve();
        if (code >= REFUSED + 400 && code < REFUSED + 500 && code !== BUSY) return reject(new ApiError(code - REFUSED, refusal));
        handlers.lost();
        setTimeout(connect, RETRY);
      };
    }

    signal.addEventListener("abort", () => socket.close());
    connect();
  });
}
