// Choosing labels: the likeliest first, a search among the rest, and new ones by their names.

import { nameOf, server } from "./api.js";
import { box, button, fill, form, h } from "./dom.js";

/** @typedef {{labels: number[], names: string[]}} Choice */

const SHOWN = 9;
const NONE_OF_THESE = "other";

/**
 * With one label a row, choosing one gives the answer. With several, Enter does.
 * @param {{suggested?: number[], chosen?: number[], typed?: string}} start
 * @param {(choice: Choice) => unknown} answer
 */
export function picker({ suggested = [], chosen = [], typed = "" }, answer) {
  const { several } = server.state;
  const selected = new Set(several ? chosen.map(nameOf) : []);
  const choices = box("choices");
  const placeholder = "Find a label, or type a new one  ( / )";
  const search = h("input", { className: "grow", dir: "auto", placeholder, ariaLabel: "Label", value: typed });
  search.oninput = draw;
  /** @type {string[]} */
  let offered = [];

  function offer() {
    const query = search.value.trim();
    const names = server.state.labels.map(({ name }) => name);
    if (!query) {
      const likely = suggested.length ? suggested.map(nameOf).filter(Boolean) : names.slice(0, SHOWN);
      return [...new Set([...likely, ...selected])];
    }
    const same = names.filter((name) => plain(name) === plain(query));
    const found = names.filter((name) => plain(query).split(" ").every((word) => plain(name).includes(word)));
    return [...[...new Set([...same, ...found])].slice(0, SHOWN - 1), ...(same.length ? [] : [query])];
  }

  function draw() {
    offered = offer();
    const known = new Map(server.state.labels.map((label) => [label.name, label.description]));
    const buttons = offered.map((name, at) => {
      const ariaPressed = several ? String(selected.has(name)) : null;
      const shortcut = search.value.trim() ? !at && "↵" : at < SHOWN && at + 1;
      return h(
        "button",
        { type: "button", title: known.get(name) ?? "", ariaPressed, onclick: () => choose(name) },
        shortcut && h("kbd", {}, shortcut),
        h("span", {}, !known.has(name) && "New: ", h("bdi", {}, name)),
      );
    });
    const focused = [...choices.children].findIndex((each) => each === document.activeElement);
    fill(choices, buttons);
    buttons[focused]?.focus();
  }

  /** @param {string} name */
  function choose(name) {
    if (!several) return give([name]);
    if (!selected.delete(name)) selected.add(name);
    search.value = "";
    search.blur();
    draw();
  }

  /** @param {string[]} names */
  function give(names) {
    const ids = new Map(server.state.labels.map((label) => [label.name, label.id]));
    const labels = names.flatMap((name) => ids.get(name) ?? []);
    return answer({ labels, names: names.filter((name) => !ids.has(name)) });
  }

  const save = () => selected.size && give([...selected]);
  const none = () => give(several ? [] : [NONE_OF_THESE]);
  const submit = () => (search.value.trim() ? choose(offered[0]) : save());
  const actions = [
    several && button("Save", save, { primary: true, key: "↵" }),
    button("None of these", none, { key: "0" }),
  ];
  draw();

  /** @param {string} key */
  function press(key) {
    if (key === "/") search.focus();
    else if (key === "0") none();
    else if (key === "Enter" && several) save();
    else if (offered[Number(key) - 1]) choose(offered[Number(key) - 1]);
    else return false;
    return true;
  }

  return { element: box("stack", choices, form("line", submit, search, actions)), press, search };
}

/** @param {string} name */
const plain = (name) => name.toLowerCase().replace(/[\s_-]+/g, " ");
