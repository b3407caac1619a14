// The dialog that renames, dates, tags or deletes a match.

import { field, h, matchName } from "../common/dom.js";
import { guardedForm, tagsOf } from "../common/forms.js";

export function editLabels(api, match, { onSaved, onDeleted }) {
  const path = `matches/${match.id}`;
  const name = h("input", { value: match.name?.trim() ?? "", maxLength: 200, placeholder: matchName({ ...match, name: null }) });
  const date = h("input", { type: "date", value: match.date ?? "" });
  const tags = h("input", { value: match.tags.join(", ") });

  async function save() {
    // A tag may have a comma in it, so tags that were left alone are not split and sent.
    const retagged = tags.value !== match.tags.join(", ") && { tags: tagsOf(tags) };
    await api.send("PATCH", path, { name: name.value.trim() || null, date: date.value || null, ...retagged });
    dialog.close();
    await onSaved();
  }

  async function remove() {
    if (!confirm(`Delete “${matchName(match)}”, with its files and all its results? This cannot be undone.`)) return;
    dialog.close();
    await api.request("DELETE", path);
    await onDeleted();
  }

  const button = (selector, label, onclick) => h(selector, { type: "button", onclick }, label);
  const form = guardedForm("Save", save, h("h2", {}, "Edit the match"), field("Name", name), field("Date played", date), field("Tags", tags, "With commas between"));
  form.buttons.append(button("button", "Cancel", () => dialog.close()), h("span.fills"), button("button.danger", "Delete match", remove));
  const dialog = h("dialog", { onclose: () => dialog.remove() }, form);
  document.getElementById("page").append(dialog);
  dialog.showModal();
}
