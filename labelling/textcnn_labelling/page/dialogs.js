// The dialogs that give labels: to one row, or to many at once.

import { call, Refusal } from "./api.js";
import { change, drawLastChange, showFailure } from "./changes.js";
import { box, button, counted, fill, h, note } from "./dom.js";
import { picker } from "./picker.js";
import { answerOf, rowList, textOf } from "./rows.js";

/** @import { Row } from "./api.js" */
/** @import { Choice } from "./picker.js" */
/** @import { Child } from "./dom.js" */

/**
 * Its heading and its failure stay in view, however far the rest is scrolled.
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function openDialog(title, ...children) {
  const dialog = h("dialog", { ariaLabel: title });
  const heading = box("line", h("h2", { className: "grow" }, title), button("Close", () => dialog.close()));
  const failure = h("p", { className: "failure refusal", role: "alert", hidden: true });
  dialog.append(heading, failure, box("scrolled stack", ...children));
  dialog.addEventListener("close", () => dialog.remove());
  showFailure("");
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * @param {Row[]} rows
 * @param {Choice} choice
 * @param {boolean} blind
 */
export const answer = (rows, choice, blind = false) =>
  change("answers", "POST", { seen: Object.fromEntries(rows.map(({ key, labels }) => [key, labels])), blind, ...choice });

/**
 * @param {string} key
 * @param {() => unknown} done
 */
async function correct(key, done) {
  const content = box("stack tight");
  /** @type {Row} */
  let row;
  async function load() {
    row = await call(`rows/${key}`);
    fill(content, textOf(row, "text"), answerOf(row));
    return row;
  }
  const { suggested, labels } = await load();
  withPicker("Label this row", content, { suggested, chosen: labels ?? [] }, { rows: () => [row], reload: load, done });
}

/**
 * Rows that have an answer keep it, unless the person ticks them.
 * @param {string} title
 * @param {string[]} keys
 * @param {() => unknown} done
 * @param {{suggested?: number[], ticked?: number}} start
 */
export function confirmMany(title, keys, done, { ticked = 10, suggested }) {
  /** @type {Map<string, {box: HTMLInputElement, seen: string}>} */
  const ticks = new Map();
  const count = note("");
  const chosen = () => list.rows.filter(({ key }) => ticks.get(key)?.box.checked);
  const recount = () => fill(count, `${counted(chosen().reduce((sum, row) => sum + row.copies, 0), "row")} will get the label.`);
  /** @param {Row} row */
  const isOpen = (row) => !row.labels && !row.rivals.length;

  /**
   * A tick holds only for the answer that was shown beside it.
   * @param {Row} row
   * @param {number} at
   */
  function item(row, at) {
    const [before, seen] = [ticks.get(row.key), JSON.stringify(row.labels)];
    const checked = before ? before.box.checked && before.seen === seen : isOpen(row) && at < ticked;
    const tick = h("input", { type: "checkbox", checked, onchange: recount });
    ticks.set(row.key, { box: tick, seen });
    return h("li", {}, h("label", {}, tick, box("line grow", textOf(row, "text"), answerOf(row))));
  }

  /** @param {boolean} checked */
  function tickAll(checked) {
    for (const row of list.rows) Object.assign(ticks.get(row.key)?.box ?? {}, { checked: checked && isOpen(row) });
    recount();
  }

  const list = rowList(async () => keys, item, { onDrawn: recount });
  const tools = box("line", box("grow", count), button("All shown", () => tickAll(true)), button("None", () => tickAll(false)));
  withPicker(title, list.element, { suggested, isForMany: true }, { rows: chosen, reload: list.reload, done, tools });
}

/**
 * @param {string} title
 * @param {Node} content
 * @param {Parameters<typeof picker>[0]} start
 * @param {{rows: () => Row[], reload: () => Promise<unknown>, done: () => unknown, tools?: Node}} options
 */
function withPicker(title, content, start, { rows, reload, done, tools }) {
  let isBusy = false;
  const labels = picker(start, async (choice) => {
    if (isBusy) return;
    isBusy = true;
    try {
      await answer(rows(), choice);
      dialog.close();
      done();
    } catch (error) {
      if (error instanceof Refusal) await reload().then(labels.draw);
      throw error;
    } finally {
      isBusy = false;
    }
  });
  const dialog = openDialog(title, content);
  dialog.append(box("stack tight", tools, labels.element));
  dialog.onkeydown = (event) => void (labels.press(event) && event.preventDefault());
  labels.search.focus({ preventScroll: true });
}

/**
 * Rows that can each be labelled or corrected.
 * @param {() => Promise<string[]>} findKeys
 * @param {{ifEmpty?: string, sought?: RegExp, remark?: (row: Row) => Child}} options
 */
export function correctable(findKeys, { ifEmpty, sought, remark }) {
  /** @param {Row} row */
  function item(row) {
    const act = button(row.labels || row.rivals.length ? "Correct" : "Label", () => correct(row.key, list.reload));
    return h("li", { className: "line" }, textOf(row, "text", sought), answerOf(row), remark?.(row), act);
  }
  const list = rowList(findKeys, item, { ifEmpty });
  return list;
}

/**
 * @param {string} title
 * @param {string} route
 * @param {() => unknown} done
 */
export function showRows(title, route, done) {
  const list = correctable(async () => (await call(route)).keys, {});
  const dialog = openDialog(title, list.element);
  dialog.append(drawLastChange(box("line last-change")));
  dialog.addEventListener("takenback", list.reload);
  dialog.addEventListener("close", done);
}
