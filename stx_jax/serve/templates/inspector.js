// The chosen sentence's versions, each of which can be used or accepted as a pair.

import { hasCritic, STEPS } from "./controls.js";
import { arrange, byId, draw, stamp } from "./dom.js";
import { alternatives, byUser, draft, fetchAlternatives, onDraft, result, review, sentences, updatePart, view } from "./draft.js";
import { about, markedSource, markedText } from "./marks.js";
import { Notice } from "./notice.js";
import { focus, isEditing, onSelection, select, selected } from "./output.js";
import { accept, isSaved, onPairs } from "./pairs.js";

const PAUSE_MILLISECONDS = 150; // so that arrowing past a sentence asks for nothing
const notice = new Notice("inspector-notice");
const items = new Map(); // by their labels, so that a click survives a redraw
let sought = ""; // the sentence whose versions were last asked for
let judged = null; // the correction that the critic was last asked about
let outcome = ""; // of accepting, which a late answer must not wipe out

// The same text may come from several strengths, and is listed once.
function versions(at) {
  const { typed, chosen, source } = draft.parts[at];
  const steps = [draft.step, ...draft.asked.filter((step) => step !== draft.step)];
  const all = [
    ["typed", typed, "Your correction"],
    ...steps.map((step) => [`step ${step}`, result(at, step)?.versions[0], steps.length > 1 ? STEPS[step].name : ""]),
    ...(alternatives(at)?.versions ?? []).map((version, rank) => [`other ${rank}`, version, ""]),
    ["chosen", chosen?.text === source ? null : chosen, ""],
  ].filter(([, version]) => version);
  return all.filter(([, { text }], place) => all.findIndex(([, other]) => other.text === text) === place);
}

function filled(at, [name, version, label]) {
  if (!items.has(name)) items.set(name, stamp("version"));
  const [item, shown] = [items.get(name), { ...view(at), version }];
  const [use, notes, button] = item.children;
  const isCurrent = view(at).version?.text === version.text;
  const isAccepted = isSaved({ source: shown.source, text: version.text, to: draft.to });
  draw(use, shown, () => (version.text.trim() ? markedText(shown) : ["(Nothing)"]));
  draw(notes, [shown, label], () => about(shown, label));
  use.ariaPressed = isCurrent;
  use.onclick = () => isCurrent || updatePart(at, { chosen: version });
  button.hidden = version.text === shown.source || !version.text.trim();
  button.textContent = isAccepted ? "Accepted" : "Accept";
  button.classList.toggle("done", isAccepted);
  button.onclick = () => {
    updatePart(at, { chosen: version }, !isCurrent);
    outcome = accept(shown.source, version.text, draft, result(at)?.style);
    notice.say(outcome);
  };
  return item;
}

function seek(at) {
  const { kind, source, typed } = draft.parts[at];
  const unjudged = !isEditing() && hasCritic(draft.model) && typed?.confidence === null ? typed.text : null;
  const wanted = JSON.stringify([at, source, draft.model, draft.from, draft.to, draft.step]);
  const isNew = wanted !== sought;
  sought = wanted;
  if (!isNew && (unjudged === null || unjudged === judged)) return;
  [judged, outcome] = [unjudged, ""];
  notice.run(async (signal, say) => {
    const isLacking = kind === "sentence" && !alternatives(at);
    if (isLacking) say("Looking for other versions…");
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLISECONDS));
    signal.throwIfAborted();
    if (unjudged !== null && kind === "sentence") await review(at, signal);
    if (isLacking) await fetchAlternatives(at, signal);
    return outcome || (kind === "sentence" ? "" : "The model leaves greetings and sign-offs alone. You can edit this in place.");
  });
}

function show() {
  byId("inspector").hidden = selected === null;
  if (selected === null) {
    sought = "";
    return notice.cancel();
  }
  const shown = view(selected);
  const place = sentences().indexOf(selected) + 1;
  byId("inspector-title").textContent = place ? `Sentence ${place} of ${sentences().length}` : "Not rewritten";
  draw(byId("original"), shown, () => markedSource(shown));
  if (outcome && !isSaved({ ...shown, text: shown.version?.text ?? "" })) notice.say((outcome = ""));
  arrange(byId("versions"), versions(selected).map((entry) => filled(selected, entry)));
  seek(selected);
}

byId("keep").onclick = () => updatePart(selected, { chosen: byUser(draft.parts[selected].source) });
byId("close").onclick = () => {
  focus(selected);
  select(null);
};
byId("inspector").onkeydown = (event) => {
  if (event.key === "Escape") byId("close").click();
};
onDraft(show);
onSelection(show);
onPairs(show);
