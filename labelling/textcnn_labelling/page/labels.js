// Changing one's mind: the labels, their rows, and the rows where the model disagrees.

import { call, change, nameOf, server } from "./api.js";
import { chipsOf, correct, rowList } from "./dialogs.js";
import { box, button, counted, fill, form, h, note, openDialog, prose } from "./dom.js";

/** @import { Label, Row, View } from "./api.js" */

/** @returns {View} */
export function labels() {
  const [list, disagreements] = [box("card stack"), box("", box("empty", "Comparing…"))];
  const several = h("input", { type: "checkbox", disabled: Boolean(server.state.model) });
  several.onchange = () => change("several", "PUT", { several: several.checked }).finally(draw);

  async function draw() {
    several.checked = server.state.several;
    const items = server.state.labels.map((label) =>
      h(
        "li",
        { className: "line" },
        box("grow", h("bdi", {}, label.name), label.description && prose("faint", label.description)),
        button(counted(label.rows, "row"), () => showRows(label, draw)),
        button("Edit", () => edit(label, draw)),
      ),
    );
    fill(list, items.length ? h("ul", { className: "rows" }, items) : box("empty", "No labels yet. Name a group, or label a row."));
    /** @type {Row[]} */
    const rows = (await call("progress")).disagreements;
    const none = box("empty", "It agrees with all of your answers.");
    fill(disagreements, rows.length ? h("ul", { className: "rows" }, rows.map((row) => disagreement(row, draw))) : none);
  }

  draw();
  return {
    element: box(
      "stack",
      box("line", h("h1", { className: "grow" }, "Labels"), h("label", { className: "line" }, several, "Several labels a row")),
      list,
      box("card stack tight", h("h2", {}, "Where the model disagrees"), note("Each is judged by a model that did not learn from it."), disagreements),
    ),
  };
}

/**
 * @param {Row} row
 * @param {() => unknown} done
 */
function disagreement(row, done) {
  const instead = note(`model: ${row.suggested?.map(nameOf).join(", ") || "no label"}`);
  return h("li", { className: "line" }, prose("text", row.text), chipsOf(row), instead, button("Correct", () => correct(row, done)));
}

/**
 * @param {Label} label
 * @param {() => unknown} done
 */
function showRows({ id, name }, done) {
  openDialog(name, rowList(`labels/${id}/rows`, "No row has this label yet.").element).addEventListener("close", done);
}

/**
 * @param {Label} label
 * @param {() => unknown} done
 */
function edit(label, done) {
  const name = h("input", { value: label.name, dir: "auto", required: true });
  const description = h("input", { value: label.description, dir: "auto", maxLength: 2000 });
  const others = server.state.labels.filter(({ id }) => id !== label.id);
  const heir = h("select", { className: "grow", ariaLabel: "Merge into" }, others.map((each) => h("option", { value: String(each.id) }, each.name)));
  /**
   * @param {string} method
   * @param {string} query
   * @param {object} [body]
   */
  async function send(method, query, body) {
    await change(`labels/${label.id}${query}`, method, body);
    dialog.close();
    done();
  }
  const dialog = openDialog(
    "Edit the label",
    form(
      "stack",
      () => send("PUT", "", { name: name.value, description: description.value }),
      h("label", { className: "stack tight" }, "Name", name),
      h("label", { className: "stack tight" }, "Description, which the model reads too", description),
      box("line", h("button", { className: "primary" }, "Save")),
    ),
    others.length > 0 && box("line", heir, button("Merge into this", () => send("DELETE", `?into=${heir.value}`))),
    box("line", box("grow", note(`Deleting it reopens its ${counted(label.rows, "row")}.`)), button("Delete", () => send("DELETE", ""))),
  );
  name.focus();
}
