// Tables that sort by any column. The URL keeps the order and the length of each, under the table's name.

import { h } from "./dom.js";
import { naturally } from "./format.js";
import { shortened } from "./parts.js";
import { here, place } from "./place.js";

// A number for a figure or a time, the text for any other cell, and null for one that is empty.
function keyOf(content) {
  const cell = h("div", {}, content);
  const marked = cell.querySelector("[data-sort], time");
  if (marked) return marked.dateTime ? Date.parse(marked.dateTime) : Number(marked.dataset.sort);
  return cell.textContent.replace(/^–$/, "").toLowerCase() || null;
}

function sorted(rows, column, descending) {
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : naturally(`${a}`, `${b}`));
  return rows
    .map((row) => [keyOf(row.cells[column]), row])
    .sort(([a], [b]) => (a == null) - (b == null) || (descending ? compare(b, a) : compare(a, b)))
    .map(([, row]) => row);
}

// A row is {key, cells, current}. Each cell carries its heading, which a narrow screen shows beside it.
export function plainTable(headings, rows, head = (heading) => h("th", { scope: "col" }, heading)) {
  const cell = (content, column) => h("td", { "data-label": headings[column] }, h("div", {}, content));
  const row = ({ key, cells, current }) =>
    h("tr", { "data-key": key, "aria-current": current && "true" }, cells.map(cell));
  const parts = [h("thead", {}, h("tr", {}, headings.map(head))), h("tbody", {}, rows.map(row))];
  return h("div", { class: "panel" }, h("table", {}, parts));
}

// `rowOf` makes an item's row. Only the first `usual` are drawn until the reader asks for more.
export function table(name, headings, items, rowOf, usual = 50) {
  const by = place()[`${name}_by`] ?? "";
  const [descending, column] = [by.startsWith("-"), headings.indexOf(by.replace(/^-/, ""))];
  function draw(rows) {
    function head(heading, at) {
      const highestFirst = at === column ? !descending : rows.some((row) => typeof keyOf(row.cells[at]) === "number");
      const order = at === column && (descending ? "descending" : "ascending");
      const href = here({ [`${name}_by`]: (highestFirst ? "-" : "") + heading });
      return h("th", { scope: "col", "aria-sort": order }, h("a", { href }, heading));
    }
    const heads = headings.map(head);
    return plainTable(headings, rows, (_, at) => heads[at]);
  }
  if (column < 0) return shortened(name, usual, items, (some) => draw(some.map(rowOf)));
  return shortened(name, usual, sorted(items.map(rowOf), column, descending), draw);
}
