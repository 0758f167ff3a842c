// Changing one's mind: the labels, their rows, and the rows that deserve a second look.

import { call, nameOf, Refusal, server } from "./api.js";
import { change } from "./changes.js";
import { correctable, openDialog, showRows } from "./dialogs.js";
import { box, button, counted, fill, form, h, note, prose } from "./dom.js";

/** @import { Found, View } from "./api.js" */

const LISTS = {
  conflicts: "whose text has different labels in the input",
  "model-labelled": "that a chat model labelled",
};

/** @returns {View} */
export function labels() {
  const [list, toCheck] = [box("card stack"), box("line")];
  const several = h("input", { type: "checkbox", disabled: Boolean(server.state.model) });
  several.onchange = () => change("several", "PUT", { several: several.checked }).finally(reload);
  /** @type {Record<string, number[]>} */
  let suggested = {};
  const disagreements = correctable(async () => Object.keys((suggested = (await call("doubts")).suggested)), {
    ifEmpty: "They agree with all of the answers.",
    remark: ({ key }) => note(`suggested: ${suggested[key].map(nameOf).join(", ") || "no label"}`),
  });
  let drawn = "";

  async function draw() {
    if (drawn === (drawn = JSON.stringify([server.state.labels, server.state.several]))) return;
    several.checked = server.state.several;
    const items = server.state.labels.map((label) =>
      h(
        "li",
        { className: "line" },
        box("grow", h("bdi", {}, label.name), label.description && prose("faint", label.description)),
        button(counted(label.rows, "row"), () => showRows(label.name, `labels/${label.id}/rows`, reload)),
        button("Edit", () => edit(label.id, reload)),
      ),
    );
    fill(list, items.length ? h("ul", { className: "rows" }, items) : box("empty", "No labels yet. Name a group, or label a row."));
    const buttons = Object.entries(LISTS).map(async ([kind, which]) => {
      /** @type {Found} */
      const { rows } = await call(`lists/${kind}`);
      return rows > 0 && button(`Check ${counted(rows, "row")} ${which}`, () => showRows(`Rows ${which}`, `lists/${kind}`, reload));
    });
    fill(toCheck, await Promise.all(buttons));
  }

  function reload() {
    drawn = "";
    return Promise.all([draw(), disagreements.reload()]);
  }

  draw();
  return {
    element: box(
      "stack",
      box("line", h("h1", { className: "grow" }, "Labels"), h("label", { className: "line" }, several, "Several labels a row")),
      list,
      toCheck,
      box("card stack tight", h("h2", {}, "Where the suggestions disagree"), note("Each is judged without its own answer."), disagreements.element),
    ),
    poll: draw,
    reload,
  };
}

/**
 * @param {number} id
 * @param {() => unknown} done
 */
function edit(id, done) {
  const content = box("stack");
  const dialog = openDialog("Edit the label", content);

  /**
   * @param {string} route
   * @param {string} method
   * @param {object} body
   */
  async function send(route, method, body) {
    try {
      await change(`labels/${id}${route}`, method, body);
      dialog.close();
    } catch (error) {
      if (error instanceof Refusal && shown !== JSON.stringify(present())) draw();
      throw error;
    } finally {
      done();
    }
  }

  const present = () => server.state.labels.find((each) => each.id === id);
  let shown = "";

  function draw() {
    const label = present();
    shown = JSON.stringify(label);
    if (!label) return fill(content, box("empty", "This label is gone."));
    const name = h("input", { value: label.name, dir: "auto", required: true, disabled: label.inherited });
    const description = h("input", { value: label.description, dir: "auto", maxLength: 2000 });
    const seen = { name: label.name, description: label.description };
    const others = server.state.labels.filter((each) => each.id !== id);
    const heir = h("select", { ariaLabel: "Merge into" }, others.map((each) => h("option", { value: String(each.id) }, each.name)));
    /** @param {number | null} into */
    const remove = (into) => send("/removal", "POST", { into, seen_name: label.name, seen_rows: label.rows });
    const rows = counted(label.rows, "row");
    const removing = [
      others.length > 0 && box("line", box("grow", note(`Remove “${label.name}”, and give its ${rows} to`)), heir, button("Merge", () => remove(Number(heir.value)))),
      box("line", box("grow", note(`Remove “${label.name}”, and reopen its ${rows}.`)), button("Delete", () => remove(null))),
    ];
    fill(
      content,
      form(
        "stack",
        () => send("", "PUT", { name: name.value, description: description.value, seen }),
        h("label", { className: "stack tight" }, "Name", name),
        h("label", { className: "stack tight" }, "Description, which the model reads too", description),
        box("line", h("button", { className: "primary" }, "Save")),
      ),
      label.inherited ? note(`${server.state.model} teaches the next model this label, so it stays.`) : removing,
    );
    name.focus();
  }

  draw();
}
