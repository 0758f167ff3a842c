// What is in the pile: its groups, and a search.

import { call, server } from "./api.js";
import { confirmMany, correctable } from "./dialogs.js";
import { box, button, chip, counted, fill, form, h, note, percent, prose } from "./dom.js";

/** @import { Found, View } from "./api.js" */
/** @typedef {{size: number, answered: number, phrases: string[], sureness: number | null, examples: string[], keys: string[]}} Group */

/** @returns {View} */
export function explore() {
  const [groups, found, summary] = [box("grid"), box("card stack"), note("")];
  const query = h("input", { type: "search", className: "grow", dir: "auto", placeholder: "Search the texts", ariaLabel: "Search" });
  const way = h("select", { ariaLabel: "Search by", onchange: search }, h("option", {}, "by word"), h("option", {}, "by meaning"));
  query.oninput = () => query.value || search();
  found.hidden = true;
  let grouped = -1;

  function search() {
    const [words, byMeaning] = [query.value.trim(), way.selectedIndex === 1];
    [found.hidden, groups.hidden] = [!words, Boolean(words)];
    if (!words) return load();
    const heading = h("h2", { className: "grow" });
    async function findKeys() {
      /** @type {Found} */
      const { keys, rows } = await call(`search?${new URLSearchParams({ query: words, by_meaning: String(byMeaning) })}`);
      fill(heading, byMeaning ? "The nearest first" : `${counted(rows, "row")} found`);
      return keys;
    }
    const list = correctable(findKeys, { ifEmpty: "No text has all of those words.", sought: patternOf(words) });
    const many = () => confirmMany("Label these rows", list.keys, list.reload, {});
    fill(found, box("line", heading, button("Label many at once", many)), list.element);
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
    reload: search,
  };
}

/** @param {string} words */
function patternOf(words) {
  const escaped = words.split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(${escaped.join("|").replace(/['’‘ʼ´]/g, "['’‘ʼ´]")})`, "iu");
}

/**
 * @param {Group} group
 * @param {boolean} isEstimate
 * @param {() => unknown} done
 */
function card({ size, answered, phrases, sureness, examples, keys }, isEstimate, done) {
  const facts = [sureness !== null && `${percent(sureness)} sure`, answered && `${answered} labelled`];
  return box(
    "card group",
    box("line", h("h2", { className: "grow" }, isEstimate && "about ", counted(size, "row")), note(facts.filter(Boolean).join(" · "))),
    box("line", phrases.map(chip)),
    examples.map((text) => prose("short", text)),
    button("Name this group", () => confirmMany("Name this group", keys, done, { ticked: 5 })),
  );
}
