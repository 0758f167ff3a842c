// Showing rows: their text, their other columns and their answers, a page at a time.

import { call, nameOf } from "./api.js";
import { box, button, chip, counted, fill, h, note, prose } from "./dom.js";

/** @import { Row } from "./api.js" */

const ROWS_A_PAGE = 25;
const MOST_AT_ONCE = 1000;

/**
 * @param {Row} row
 * @param {string} className
 * @param {RegExp} [sought] what to mark, as its one group
 */
export function textOf(row, className, sought) {
  /** @param {string} text */
  const marked = (text) => (sought ? text.split(sought).map((part, at) => (at % 2 ? h("mark", {}, part) : part)) : text);
  const text = prose(className, marked(row.text + (row.isCut ? "…" : "")));
  const more = button("Show all of it", async () => {
    fill(text, marked((await call(`rows/${row.key}`)).text));
    more.remove();
  });
  const fields = row.fields.map(([name, value]) => h("span", {}, h("bdi", {}, name), ": ", h("bdi", {}, value)));
  const copies = row.copies > 1 && h("b", {}, `${counted(row.copies, "row")} have this text, and share the answer`);
  return box("grow stack tight", text, box("line faint", fields, copies, row.isCut && more));
}

/** @param {number[]} labels */
const chips = (labels) => (labels.length ? labels.map((id) => chip(nameOf(id))) : [chip("no label")]);

/** @param {Row} row */
export function answerOf({ labels, rivals, chatModel }) {
  if (rivals.length) return box("line", note("in conflict:"), ...rivals.map((each) => [...chips(each.labels), note(`× ${each.rows}`)]));
  return labels && box("line", chips(labels), chatModel && note(`model-labelled, by ${chatModel}`));
}

/**
 * `reload` shows the same rows with their answers as they now are.
 * @param {() => Promise<string[]>} findKeys
 * @param {(row: Row, at: number) => Node} item
 * @param {{ifEmpty?: string, onDrawn?: () => unknown}} options
 */
export function rowList(findKeys, item, { ifEmpty = "No rows.", onDrawn } = {}) {
  const element = box("stack", box("empty", "Looking…"));
  const list = { element, keys: /** @type {string[]} */ ([]), rows: /** @type {Row[]} */ ([]), reload };

  async function reload() {
    list.keys = await findKeys();
    await load(0, Math.max(list.rows.length, ROWS_A_PAGE));
  }

  /**
   * @param {number} start
   * @param {number} end
   */
  async function load(start, end) {
    const rows = list.rows.slice(0, start);
    while (rows.length < Math.min(end, list.keys.length)) {
      rows.push(...(await call("rows", "POST", { keys: list.keys.slice(rows.length, Math.min(end, rows.length + MOST_AT_ONCE)) })));
    }
    list.rows = rows;
    const left = list.keys.length - rows.length;
    const more = () => load(rows.length, rows.length + Math.max(ROWS_A_PAGE, rows.length));
    const items = h("ul", { className: "rows" }, rows.map(item));
    fill(element, rows.length ? items : box("empty", ifEmpty), left > 0 && button(`More, of ${counted(left, "further text")}`, more));
    onDrawn?.();
  }

  reload();
  return list;
}
