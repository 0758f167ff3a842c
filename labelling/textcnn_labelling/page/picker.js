// Choosing labels: the likeliest first, then all the others, and new ones by their names.

import { nameOf, server } from "./api.js";
import { box, button, fill, form, h } from "./dom.js";

/** @typedef {{labels: number[], names: string[]}} Choice */
/** @typedef {number | string} Offer a label's number, or the name of a new one */

const NUMBERED = 9;
const MOST_SHOWN = 300;
const NONE_OF_THESE = "other";

/**
 * With one label for one row, choosing gives the answer. Otherwise Save does.
 * @param {{suggested?: number[], chosen?: number[], isForMany?: boolean}} start
 * @param {(choice: Choice) => unknown} answer
 */
export function picker({ suggested = [], chosen = [], isForMany = false }, answer) {
  const { several } = server.state;
  const needsSave = several || isForMany;
  /** @type {Set<Offer>} */
  const selected = new Set(several ? chosen : []);
  const choices = box("choices");
  const placeholder = "Type a label, old or new";
  const search = h("input", { className: "grow", dir: "auto", placeholder, ariaLabel: "Label", oninput: draw });
  const save = button("Save", () => give(withTheTyped()), { primary: true });
  const none = button("None of these", chooseNone, { key: "0" });
  /** @type {Offer[]} */
  let offered = [];
  let takesDigits = false; // as the start of a name
  search.onpointerdown = () => (takesDigits = true);

  /** What is typed is never taken for a label that merely contains it. */
  function typed() {
    const name = search.value.trim();
    return server.state.labels.find((label) => plain(label.name) === plain(name))?.id ?? name;
  }

  function offer() {
    const words = plain(search.value).split(" ");
    const found = server.state.labels.filter(({ name }) => words.every((word) => plain(name).includes(word)));
    const first = search.value.trim() ? [typed()] : suggested.filter(nameOf);
    return [...new Set([...first, ...found.slice(0, MOST_SHOWN).map(({ id }) => id), ...selected])];
  }

  function draw() {
    offered = offer();
    const buttons = offered.map((each, at) => {
      const label = server.state.labels.find(({ id }) => id === each);
      const ariaPressed = needsSave ? String(selected.has(each)) : null;
      const shortcut = search.value.trim() ? !at && "↵" : at < NUMBERED && at + 1;
      return h(
        "button",
        { type: "button", title: label?.description ?? "", ariaPressed, onclick: () => choose(each) },
        shortcut && h("kbd", {}, shortcut),
        h("span", {}, !label && "New: ", h("bdi", {}, label?.name ?? each)),
      );
    });
    fill(choices, buttons);
    save.disabled = !selected.size && !search.value.trim();
  }

  /** @param {Offer} offer */
  function choose(offer) {
    if (!needsSave) return give([offer]);
    if (!several) selected.clear();
    if (search.value.trim() || !selected.delete(offer)) selected.add(offer);
    [search.value, takesDigits] = ["", false];
    draw();
    search.focus();
    choices.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
  }

  function chooseNone() {
    if (!several) return choose(server.state.labels.find(({ name }) => plain(name) === NONE_OF_THESE)?.id ?? NONE_OF_THESE);
    return give([]);
  }

  const withTheTyped = () => (search.value.trim() ? [...(several ? selected : []), typed()] : [...selected]);

  /** @param {Offer[]} offers */
  function give(offers) {
    const labels = offers.filter((each) => typeof each === "number");
    return answer({ labels, names: offers.filter((each) => typeof each === "string") });
  }

  /** Many rows are saved only by the button, so Enter goes there first. */
  function submit() {
    if (search.value.trim()) choose(typed());
    else if (selected.size && !isForMany) give([...selected]);
    if (isForMany && selected.size) save.focus();
  }

  /** @param {KeyboardEvent} event */
  function press({ key, target, repeat, ctrlKey, metaKey, altKey, isComposing }) {
    if (ctrlKey || metaKey || altKey || isComposing) return false;
    if (repeat && (key === "Enter" || !search.value)) return true;
    if (key === "ArrowDown" || key === "ArrowUp") return move(key === "ArrowDown" ? 1 : -1);
    if (key.length !== 1 || (key === " " && target !== search)) return false;
    const isShortcut = !search.value && !takesDigits && /[\d/]/.test(key);
    if (!isShortcut) search.focus();
    else if (key === "/") takesDigits = true;
    else if (key === "0" && !(several && isForMany)) chooseNone();
    else if (offered[Number(key) - 1] !== undefined) choose(offered[Number(key) - 1]);
    return isShortcut;
  }

  /** @param {number} step */
  function move(step) {
    const buttons = [...choices.querySelectorAll("button")];
    const at = buttons.findIndex((each) => each === document.activeElement);
    const first = search.value.trim() && buttons.length > 1 ? 1 : 0;
    (buttons[at < 0 ? first : at + step] ?? search).focus();
    return true;
  }

  draw();
  return { element: box("stack tight", choices, form("line", submit, search, needsSave && save, none)), press, search, draw };
}

/** @param {string} name */
const plain = (name) => name.trim().toLowerCase().replace(/\s+/g, " ");
