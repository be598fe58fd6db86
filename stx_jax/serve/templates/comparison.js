// The whole message at each strength that was asked for, side by side.

import { STEPS } from "./controls.js";
import { arrange, byId, draw, element, enable, stamp } from "./dom.js";
import { draft, onDraft, result, update } from "./draft.js";
import { markedText } from "./marks.js";
import { onSelection, selected } from "./output.js";

const columns = STEPS.map(({ name }, step) => {
  const column = stamp("step");
  column.querySelector("h3").textContent = name;
  column.querySelector("button").ariaLabel = `Use this: ${name}`;
  column.querySelector("button").onclick = () => step === draft.step || update({ step });
  return column;
});

function filled(step) {
  const [column, text] = [columns[step], columns[step].querySelector("p")];
  column.classList.toggle("current", step === draft.step);
  enable(column.querySelector("button"), step !== draft.step);
  draft.parts.forEach(({ source, kind }, at) => {
    const [node, found] = [text.children[at] ?? text.appendChild(element("span", "")), result(at, step)];
    const shown = { source, version: found?.versions[0], to: draft.to, status: found?.status };
    node.classList.toggle("pending", kind === "sentence" && !found);
    node.classList.toggle("chosen", at === selected);
    draw(node, shown, () => (found ? markedText(shown) : [source]));
  });
  while (text.children.length > draft.parts.length) text.lastChild.remove();
  return column;
}

function show() {
  const steps = draft?.asked.length > 1 ? draft.asked : [];
  byId("comparison").hidden = !steps.length;
  arrange(byId("steps"), steps.map(filled));
}

onDraft(show);
onSelection(show);
show();
