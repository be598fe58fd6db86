// The rewritten message, in which a sentence can be chosen and edited in place.

import { byId, draw, element, forget } from "./dom.js";
import { byUser, draft, onDraft, places, updatePart, view } from "./draft.js";
import { doubtsOf, markedText } from "./marks.js";

const output = byId("output");
const listeners = [];
const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
let editing = null; // the place, and whether this edit has changed anything yet
let layout = "";
let pointer = "mouse";

export let selected = null;
export const onSelection = (listener) => listeners.push(listener);
export const isEditing = () => editing !== null;
export const doubtful = () => choosable().filter((at) => doubtsOf(view(at)).length);
const choosable = () => places((kind) => kind !== "gap");
const placeOf = (node) => [...output.children].indexOf(node.closest(".sentence"));

export function select(at) {
  selected = at;
  show();
  for (const listener of listeners) listener();
}

export const focus = (at) => output.children[at]?.focus();

function show() {
  const parts = draft?.parts ?? [];
  const sources = JSON.stringify(parts.map(({ source }) => source));
  if (sources !== layout) {
    [layout, selected, editing] = [sources, null, null];
    output.replaceChildren(...parts.map(({ source, kind }) => element("span", source, kind === "gap" ? "" : "sentence")));
  }
  const all = choosable();
  for (const at of all) {
    const [node, shown] = [output.children[at], view(at)];
    node.tabIndex = at === (selected ?? all[0]) ? 0 : -1;
    node.classList.toggle("chosen", at === selected);
    node.classList.toggle("pending", !shown.version);
    if (editing?.at === at) continue;
    node.role = "button";
    node.ariaLabel = shown.version?.text.trim() === "" ? "Removed sentence" : null;
    node.setAttribute("aria-description", doubtsOf(shown).map(({ reason }) => reason).join(" "));
    draw(node, shown, () => (shown.version ? markedText(shown) : [shown.source]));
  }
}

function edit(at) {
  const node = output.children[at];
  const { anchorNode, anchorOffset } = getSelection();
  editing = { at, hasChanged: false };
  Object.assign(node, { contentEditable: "plaintext-only", role: "textbox", ariaLabel: "Edit this sentence" });
  node.focus();
  if (node.contains(anchorNode) && pointer) getSelection().collapse(anchorNode, anchorOffset);
  else getSelection().collapse(node, node.childNodes.length);
  select(at);
}

function finish() {
  const { at, hasChanged } = editing;
  editing = null;
  output.children[at].removeAttribute("contenteditable");
  if (hasChanged) forget(output.children[at]);
  select(selected);
}

output.onpointerdown = (event) => (pointer = event.pointerType);
output.onclick = ({ target }) => {
  const at = placeOf(target);
  if (at < 0 || editing?.at === at || !getSelection().isCollapsed) return; // a drag selects text
  // A phone's keyboard would cover the versions, so there the second tap edits.
  if (pointer === "touch" && selected !== at) select(at);
  else edit(at);
  if (pointer === "touch" && !editing) byId("inspector").scrollIntoView({ block: "nearest" });
};

// Each keystroke is stored, and the whole edit is one step to undo.
output.oninput = ({ target }) => {
  if (!editing) return;
  const [typed, isFirst] = [byUser(target.textContent), !editing.hasChanged];
  editing.hasChanged = true;
  updatePart(editing.at, { typed, chosen: typed }, isFirst);
};

output.addEventListener("focusout", () => editing && document.hasFocus() && finish());

output.onkeydown = (event) => {
  const at = placeOf(event.target);
  if (at < 0 || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (editing) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    finish();
    focus(at);
  } else if (event.key in MOVES && !event.shiftKey) {
    const next = choosable()[choosable().indexOf(at) + MOVES[event.key]] ?? at;
    select(next);
    focus(next);
  } else if (event.key === "Enter") {
    pointer = null;
    edit(at);
  } else if (event.key === " " || event.key === "Escape") {
    select(event.key === " " ? at : null);
  } else return;
  event.preventDefault();
};

onDraft(show);
show();
