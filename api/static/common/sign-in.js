// Asks for a key.

import { card, field, h, sentence } from "./dom.js";
import { session } from "./session.js";

export function signInPage(refused, onDone) {
  // The input has no name, so no way of submitting the form could put the key in an address.
  const key = h("input", { type: "password", required: true, autocomplete: "current-password", pattern: "\\s*\\w+\\s*" });
  const lasting = h("input", { type: "checkbox" });
  const onsubmit = (event) => {
    event.preventDefault();
    session.signIn(key.value.trim(), lasting.checked);
    onDone();
  };
  const form = h(
    "form.stack",
    { onsubmit },
    h("p.muted", {}, "The service prints a key when it first starts, and “offball keys create” makes more."),
    field("API key", key),
    h("label.check", {}, lasting, "Stay signed in on this device"),
    refused && h("p.refused", { role: "alert" }, sentence(refused)),
    h("button.primary", {}, "Sign in"),
  );
  queueMicrotask(() => key.focus());
  return h("div.narrow", {}, card("Sign in", form));
}
