// Making elements. Strings become text nodes, so no text is ever read as markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const shown = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...shown.map((child) => (child instanceof Node ? child : String(child))));
}

/**
 * @param {string} className
 * @param {(Child | Child[])[]} children
 */
export const box = (className, ...children) => h("div", { className }, ...children);

/**
 * A user's text, in its own direction.
 * @param {string} className
 * @param {Child | Child[]} text
 */
export const prose = (className, text) => h("p", { className, dir: "auto" }, text);

/** @param {string} name */
export const chip = (name) => h("bdi", { className: "chip" }, name);

/** @param {string} text */
export const note = (text) => h("p", { className: "faint" }, text);

/**
 * @param {string} title
 * @param {() => unknown} onclick
 * @param {{primary?: boolean, key?: string}} options
 */
export function button(title, onclick, { primary = false, key } = {}) {
  const className = primary ? "primary" : "";
  return h("button", { type: "button", className, onclick }, title, key && [" ", h("kbd", {}, key)]);
}

/**
 * @param {string} className
 * @param {() => unknown} submit
 * @param {(Child | Child[])[]} children
 */
export function form(className, submit, ...children) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { className, onsubmit }, ...children);
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;
