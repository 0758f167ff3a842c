// What is in the pile: its groups, and a search.

import { call, server } from "./api.js";
import { confirmMany, rowList } from "./dialogs.js";
import { box, button, chip, counted, fill, form, h, note, percent, prose } from "./dom.js";

/** @import { Row, View } from "./api.js" */
/** @typedef {{size: number, phrases: string[], sureness: number | null, rows: Row[]}} Group */

/** @returns {View} */
export function explore() {
  const [groups, found, summary] = [box("grid"), box("card stack"), note("")];
  const query = h("input", { type: "search", className: "grow", dir: "auto", placeholder: "Search the texts", ariaLabel: "Search" });
  const way = h("select", { ariaLabel: "Search by", onchange: search }, h("option", {}, "by word"), h("option", {}, "by meaning"));
  query.oninput = () => query.value || search();
  found.hidden = true;
  let grouped = -1;

  function search() {
    const words = query.value.trim();
    [found.hidden, groups.hidden] = [!words, Boolean(words)];
    if (!words) return;
    const parameters = new URLSearchParams({ query: words, by_meaning: String(way.selectedIndex === 1) });
    const list = rowList(`search?${parameters}`, "No text has all of those words.");
    const many = () => confirmMany("Label these rows", list.rows, list.reload, {});
    fill(found, box("line", h("h2", { className: "grow" }, "Found"), button("Label many at once", many)), list.element);
  }

  async function load() {
    const { texts, model } = server.state;
    grouped = server.state.grouped;
    const order = model ? `${model} is least sure of the first, which may need a new label` : "the largest come first";
    /** @type {Group[]} */
    const all = await call("groups");
    fill(summary, all.length > 0 && `${counted(all.length, "group")} of similar texts; ${order}.`);
    const cards = all.map((group) => card(group, grouped < texts, load));
    fill(groups, cards.length ? cards : box("card empty", "Reading the texts, to find their groups…", h("progress", {})));
  }

  load();
  const tools = form("line", search, query, way, h("button", {}, "Search"));
  return {
    element: box("stack", box("stack tight", h("h1", {}, "What is in the pile"), summary), tools, found, groups),
    poll: () => grouped !== server.state.grouped && load(),
  };
}

/**
 * @param {Group} group
 * @param {boolean} isEstimate
 * @param {() => unknown} done
 */
function card({ size, phrases, sureness, rows }, isEstimate, done) {
  const answered = rows.filter((row) => row.labels).length;
  const facts = [sureness !== null && `${percent(sureness)} sure`, answered && `${answered} labelled`];
  return box(
    "card group",
    box("line", h("h2", { className: "grow" }, isEstimate && "about ", counted(size, "row")), note(facts.filter(Boolean).join(" · "))),
    box("line", phrases.map(chip)),
    rows.slice(0, 3).map((row) => prose("short", row.text)),
    button("Name this group", () => confirmMany("Name this group", rows, done, { ticked: 5 })),
  );
}
