// What is typed or clicked by accident must change nothing.

import { takeBack } from "./changes.js";

const MILLISECONDS_OF_A_DOUBLE_CLICK = 500;
const PIXELS_OF_A_DOUBLE_CLICK = 8;

/** @type {MouseEvent | undefined} */
let lastOnAButton;

/**
 * The second click of two would act on whatever the first has put there, unseen.
 * @param {MouseEvent} event
 */
export function ignoreSecondClick(event) {
  if (!event.detail) return;
  const first = lastOnAButton;
  const isSoon = first && event.timeStamp - first.timeStamp < MILLISECONDS_OF_A_DOUBLE_CLICK;
  if (isSoon && Math.hypot(event.x - first.x, event.y - first.y) < PIXELS_OF_A_DOUBLE_CLICK) {
    event.preventDefault();
    event.stopPropagation();
  } else lastOnAButton = event.target instanceof Element && event.target.closest("button") ? event : undefined;
}

/**
 * No letter is a shortcut by itself. In a box that holds text, these two are the box's own.
 * @param {KeyboardEvent} event
 */
export function undoOrRedo({ key, ctrlKey, metaKey, shiftKey, repeat, target }) {
  const isEditing = target instanceof HTMLInputElement && target.type !== "checkbox" && target.value;
  if (!(ctrlKey || metaKey) || key.toLowerCase() !== "z" || isEditing) return false;
  if (!repeat) takeBack(shiftKey ? "redo" : "undo");
  return true;
}
