// Keeping the address at the moment on the screen.

import { link, notify } from "../common/dom.js";

const EVERY = 500; // ms; Safari refuses more than 100 changes of address in 30 s

export class Address {
  #written = location.hash;

  /** `placeOf` gives the fields of the address. */
  constructor(placeOf, signal) {
    Object.assign(this, { placeOf, signal });
    // A click may leave the page, and the address that it leaves is the one to come back to.
    document.addEventListener("click", (event) => event.target.closest("a") && this.#write(), { capture: true, signal });
  }

  /** Brings the address up to date soon. */
  follow() {
    this.timer ??= setTimeout(() => this.#write(), EVERY);
  }

  #write() {
    clearTimeout(this.timer);
    this.timer = null;
    const address = link(this.placeOf());
    // If something else has changed the address, the page is about to be left.
    if (this.signal.aborted || location.hash !== this.#written || address === this.#written) return;
    history.replaceState(null, "", address);
    this.#written = location.hash;
  }

  async copy() {
    this.#write();
    // Browsers give the clipboard only to HTTPS and loopback pages, and may refuse it there.
    const copied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
    notify(copied ? "Copied the link to this moment." : "The address bar has the link to this moment.");
  }
}
