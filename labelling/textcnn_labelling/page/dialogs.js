// The dialogs that give labels: to one row, or to many at once.

import { call, change, nameOf } from "./api.js";
import { box, button, chip, counted, fill, h, note, openDialog, prose } from "./dom.js";
import { isForThePage } from "./keys.js";
import { picker } from "./picker.js";

/** @import { Row, Rows } from "./api.js" */

/**
 * @param {Row} row
 * @param {() => unknown} done
 */
export function correct(row, done) {
  withPicker("Label this row", [prose("text asked", row.text)], () => [row], done, {
    suggested: [...(row.labels ?? []), ...(row.suggested ?? [])],
    chosen: row.labels ?? [],
  });
}

/**
 * Rows that have an answer keep it, unless the person ticks them.
 * @param {string} title
 * @param {Row[]} rows
 * @param {() => unknown} done
 * @param {{suggested?: number[], typed?: string, ticked?: number}} start
 */
export function confirmMany(title, rows, done, { ticked = 10, ...start }) {
  const count = note("");
  const boxes = rows.map((row, at) => h("input", { type: "checkbox", checked: !row.labels && at < ticked }));
  const chosen = () => rows.filter((_, at) => boxes[at].checked);
  const recount = () => fill(count, `${counted(chosen().length, "row")} will get the label. Untick the odd ones.`);
  /** @param {boolean} checked */
  const tickAll = (checked) => {
    boxes.forEach((each, at) => (each.checked = checked && !rows[at].labels));
    recount();
  };
  const items = rows.map((row, at) => h("li", {}, h("label", {}, boxes[at], prose("text", row.text), chipsOf(row))));
  const list = h("ul", { className: "rows", onchange: recount }, items);
  recount();
  const tools = box("line", box("grow", count), button("All", () => tickAll(true)), button("None", () => tickAll(false)));
  withPicker(title, [list, tools], chosen, done, start);
}

/**
 * @param {string} title
 * @param {Node[]} content
 * @param {() => Row[]} rows
 * @param {() => unknown} done
 * @param {Parameters<typeof picker>[0]} start
 */
function withPicker(title, content, rows, done, start) {
  const labels = picker(start, async (choice) => {
    await change("answers", "POST", { keys: rows().map(({ key }) => key), ...choice });
    dialog.close();
    done();
  });
  const dialog = openDialog(title, content, labels.element);
  dialog.onkeydown = (event) => {
    if (isForThePage(event) && labels.press(event.key)) event.preventDefault();
  };
  if (start.suggested?.length) labels.element.querySelector("button")?.focus();
  else labels.search.focus();
}

/** @param {Row} row */
export const chipsOf = ({ labels }) =>
  labels && h("span", {}, labels.length ? labels.flatMap((id) => [chip(nameOf(id)), " "]) : chip("no label"));

/**
 * A list that fetches a page at a time. `reload` shows the answers as they now are.
 * @param {string} route
 * @param {string} ifEmpty
 */
export function rowList(route, ifEmpty) {
  const element = box("stack", box("empty", "Looking…"));
  const list = { element, rows: /** @type {Row[]} */ ([]), reload: () => load(0) };
  /** @param {number} start */
  async function load(start) {
    /** @type {Rows} */
    const { rows, more } = await call(`${route}${route.includes("?") ? "&" : "?"}start=${start}`);
    list.rows = [...list.rows.slice(0, start), ...rows];
    const items = list.rows.map((row) => {
      const act = button(row.labels ? "Correct" : "Label", () => correct(row, list.reload));
      return h("li", { className: "line" }, prose("text", row.text), chipsOf(row), act);
    });
    fill(
      element,
      items.length ? h("ul", { className: "rows" }, items) : box("empty", ifEmpty),
      more && button("More", () => load(list.rows.length)),
    );
  }
  load(0);
  return list;
}
