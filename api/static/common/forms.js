// Forms that show their own refusals, beside the button that was pressed.

import { ApiError } from "./api.js";
import { field, h, sentence, setText } from "./dom.js";

/** The last refusal goes as soon as the form is changed or sent again. */
export function guardedForm(label, send, ...children) {
  const [refused, button] = [h("p.refused", { role: "alert" }), h("button.primary", {}, label)];
  const buttons = h("div.row", {}, button);

  async function onsubmit(event) {
    event.preventDefault();
    setText(refused, "");
    button.disabled = true;
    try {
      await send();
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 401 || !form.isConnected) throw error;
      // A message may begin with a file's name, whose case must stay.
      setText(refused, /^\S+[.:]/.test(error.message) ? error.message : sentence(error.message));
      refused.scrollIntoView({ block: "nearest" });
    } finally {
      button.disabled = false;
    }
  }

  const form = h("form.stack", { onsubmit, oninput: () => setText(refused, "") }, ...children, refused, buttons);
  return Object.assign(form, { buttons });
}

/** Builds a folded field for options that have no control of their own. */
export function jsonField(label, placeholder) {
  const text = h("textarea", { rows: 3, placeholder, spellcheck: false });
  const node = h("details.more", {}, h("summary", {}, "More options"), field(label, text));

  function read() {
    try {
      return JSON.parse(text.value.trim() || "{}");
    } catch (error) {
      node.open = true;
      throw new ApiError(422, `The options are not valid JSON (${error.message}).`);
    }
  }

  function suggest(option) {
    node.open = true;
    text.value ||= `{"${option}": {}}`;
    text.focus();
  }

  return { node, read, suggest };
}

export const tagsOf = (input) => input.value.split(",").map((tag) => tag.trim()).filter(Boolean);
