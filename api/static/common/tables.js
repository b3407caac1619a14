// Sortable, paged tables and their filters. Their state lives in `place`, and so in the address.

import { clamp, download, fill, h, remember, select } from "./dom.js";

export const PAGE = 50;
const TYPING = 200; // ms after the last key
const alphabet = new Intl.Collator([], { numeric: true });

export function pager(offset, size, total, onTurn) {
  if (total <= size) return null;
  const turn = (label, to) => h("button", { disabled: to < 0 || to >= total, onclick: () => onTurn(to) }, label);
  const range = h("span.muted", {}, `${offset + 1} to ${Math.min(offset + size, total)} of ${total.toLocaleString("en")}`);
  return h("div.row.pager", {}, range, turn("Previous", offset - size), turn("Next", offset + size));
}

/**
 * A column is {key, label, about, cell, value, number, names}. `value(row)` is what it is sorted by, and `cell(row)`
 * what is shown; both default to `row[key]`. A number column is first sorted with the largest first.
 * `names` marks the column that says whose row it is.
 */
const valueOf = (column, row) => (column.value ? column.value(row) : row[column.key]);
const startsDescending = (column) => Boolean(column.number);

function sorting(columns, place, usual) {
  const column = columns.find(({ key }) => key === place.sort) ?? columns.find(({ key }) => key === usual);
  return { column, descending: place.order ? place.order === "desc" : startsDescending(column) };
}

/** Rows with no value come last in either order. */
export function sorted(rows, columns, place, usual) {
  const { column, descending } = sorting(columns, place, usual);
  return rows.toSorted((...pair) => {
    const [a, b] = pair.map((row) => valueOf(column, row));
    if (a == null || b == null) return (a == null) - (b == null);
    return (descending ? -1 : 1) * (typeof a === "string" ? alphabet.compare(a, b) : a - b);
  });
}

/** `usual` is the key of the column to sort by at first. A click on a row follows its first link. */
export function sortableTable(columns, place, { usual, empty }) {
  const node = h("div.stack");
  let rows = [];
  // A phone shows about three columns, so the figure that the table opens on follows the player's name.
  const { column: figure } = sorting(columns, place, usual);
  const naming = columns.findIndex(({ names }) => names) + 1;
  const moves = naming > 0 && figure.number && matchMedia("(max-width: 640px)").matches;
  const ordered = moves ? columns.filter((column) => column !== figure).toSpliced(naming, 0, figure) : columns;

  function change(changes) {
    remember(place, changes);
    node.show(rows);
  }

  function header(column) {
    const now = sorting(columns, place, usual);
    const chosen = now.column === column;
    const descending = chosen ? !now.descending : startsDescending(column);
    const onclick = () => {
      const { scrollLeft } = node.firstChild;
      change({ sort: column.key, order: descending ? "desc" : "asc", page: null });
      node.firstChild.scrollLeft = scrollLeft;
      node.querySelector("[aria-sort] button").focus({ preventScroll: true });
    };
    const ariaSort = chosen ? (now.descending ? "descending" : "ascending") : null;
    const label = column.label && h("button", { onclick, title: column.about ?? "" }, column.label);
    return h(column.number ? "th.number" : "th", { scope: "col", ariaSort }, label);
  }

  function line(shown, row) {
    const content = (column) => (valueOf(column, row) == null ? h("span.muted", {}, "–") : (column.cell?.(row) ?? String(valueOf(column, row))));
    const onclick = (event) => event.target.closest("a, button") || event.currentTarget.querySelector("a")?.click();
    return h("tr", { onclick }, shown.map((column) => h(column.number ? "td.number" : "td", {}, content(column))));
  }

  node.show = (found) => {
    rows = found;
    if (!rows.length) return fill(node, h("p.muted", {}, empty));
    // A column that this match cannot have is left out.
    const shown = ordered.filter((column) => rows.some((row) => valueOf(column, row) != null));
    const offset = PAGE * (clamp(Number.parseInt(place.page) || 1, 1, Math.ceil(rows.length / PAGE)) - 1);
    const lines = sorted(rows, columns, place, usual).slice(offset, offset + PAGE).map((row) => line(shown, row));
    const table = h("table.sortable", {}, h("thead", {}, h("tr", {}, shown.map(header))), h("tbody", {}, lines));
    const turn = (to) => (change({ page: to / PAGE + 1 }), scrollTo(0, 0));
    const meanings = shown.filter(({ about }) => about).flatMap(({ label, about }) => [h("dt", {}, label), h("dd", {}, about)]);
    fill(node, h("div.scrolls", {}, table), pager(offset, PAGE, rows.length, turn), meanings.length > 0 && h("dl.meanings", {}, meanings));
  };
  return node;
}

/** Makes controls that write their value to `place`, and then call `onChange`. */
export function filters(place, onChange) {
  const change = (name, value) => (remember(place, { [name]: value || null, page: null }), onChange());
  return {
    choice(name, label, options) {
      const node = select(options, place[name], { ariaLabel: label, onchange: () => change(name, node.value) });
      place[name] = node.value || null;
      return node;
    },
    input(name, label, properties) {
      let timer;
      const oninput = () => {
        clearTimeout(timer);
        timer = setTimeout(() => node.isConnected && change(name, node.value), TYPING);
      };
      const node = h("input", { ariaLabel: label, value: place[name] ?? "", oninput, ...properties });
      return node;
    },
  };
}

/** Gives a function that loads and shows, and drops any answer that a later call has overtaken. */
export function latest(load, show) {
  let asked;
  return async () => {
    const mine = (asked = Symbol());
    const found = await load();
    if (mine === asked) show(found);
  };
}

/** Builds a menu's item that saves a route's answer as a file. `query` is called at the click. */
export function saveButton(api, label, file, path, query) {
  async function onclick() {
    document.body.classList.add("busy");
    try {
      download(await api.blob(path, query()), file);
    } finally {
      document.body.classList.remove("busy");
    }
  }
  return h("button", { onclick }, label);
}
