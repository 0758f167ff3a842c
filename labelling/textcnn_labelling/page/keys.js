/**
 * Tells whether a key is a shortcut, and not typing, the browser's own, or a button's Enter.
 * @param {KeyboardEvent} event
 */
export function isForThePage({ target, key, ctrlKey, metaKey, altKey, repeat }) {
  if (ctrlKey || metaKey || altKey || repeat || !(target instanceof Element)) return false;
  if (target.matches("input:not([type=checkbox]), textarea, select")) return false;
  return key !== "Enter" || !target.matches("button:not([aria-pressed]), summary");
}
