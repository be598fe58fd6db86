// The user's text, and the buttons that rewrite it, copy it and undo.

import "./inspector.js";
import "./comparison.js";
import { limits } from "./api.js";
import { choice, choose, connect, onChoice, whenReady } from "./controls.js";
import { byId, copy, counted, enable, number } from "./dom.js";
import * as work from "./draft.js";
import { Notice } from "./notice.js";
import { doubtful, focus, select, selected } from "./output.js";
import { read, write } from "./storage.js";

const notice = new Notice("message-notice", byId("stop"));
const input = byId("text");
const length = () => Array.from(input.value).length;
const lacking = () => {
  const steps = work.draft ? [work.draft.step, ...work.draft.asked] : [];
  return steps.flatMap((step) => work.sentences().filter((at) => !work.result(at, step)).map((at) => [at, step]));
};

function isStale() {
  const [now, then] = [choice(), work.draft];
  return Boolean(then) && (then.text !== input.value || (now.to !== "" && ["model", "from", "to"].some((k) => now[k] !== then[k])));
}

async function fill(signal, say) {
  for (let next; ([next] = lacking()), next; ) {
    say(`Rewriting sentence ${work.sentences().indexOf(next[0]) + 1} of ${work.sentences().length}…`);
    await work.fetchResult(...next, signal);
  }
  const all = work.sentences().map((at) => work.view(at));
  const changed = all.filter(({ source, version }) => version.text !== source).length;
  if (all.length && !changed && work.draft.from !== work.draft.to && all.every(({ status }) => status === "already_in_style")) {
    return `This is already ${work.draft.to}. To make it more so, choose ${work.draft.to} under From too.`;
  }
  return `Changed ${number(changed)} of ${counted(all.length, "sentence")}.`;
}

async function rewrite(signal, say) {
  await connect(signal);
  if (!input.value.trim()) throw new Error("Type or paste some text first.");
  if (length() > limits.message_characters) {
    throw new Error(`This has ${number(length())} characters, and the limit is ${number(limits.message_characters)}. Rewrite it in parts.`);
  }
  say("Rewriting…");
  await whenReady(choice().model, signal, say);
  await work.begin(input.value, choice(), signal);
  return fill(signal, say);
}

async function prepare(signal, say) {
  await connect(signal);
  show();
  await whenReady(choice().model, signal, say);
  return lacking().length ? "Some sentences are not done yet. Press Rewrite to finish them." : "";
}

function show() {
  const doubts = doubtful().length;
  byId("length").textContent = input.value ? counted(length(), "character") : "";
  byId("placeholder").hidden = Boolean(work.draft);
  byId("stale").hidden = !isStale();
  byId("copied").textContent = "";
  byId("next-doubt").hidden = !doubts;
  byId("next-doubt").textContent = `${number(doubts)} to check`;
  enable(byId("copy"), Boolean(work.draft));
  enable(byId("undo"), work.canUndo());
  enable(byId("redo"), work.canRedo());
}

// Undoing a rewrite brings back its text and styles, unless that would wipe out newer typing.
function travel(move) {
  const [before, wasStale] = [work.draft, isStale()];
  move();
  if (work.draft === before) return;
  if (!wasStale) {
    write("text", (input.value = work.draft.text));
    choose(work.draft);
  }
  show();
  if (lacking().length) notice.run(fill);
  else notice.cancel();
}

byId("ask").onsubmit = (event) => {
  event.preventDefault();
  notice.run(rewrite);
};
input.oninput = () => {
  // What is past the limit could fill the storage that corrections need.
  if (!(length() > limits.message_characters)) write("text", input.value);
  select(null);
  show();
};
input.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
};
byId("copy").onclick = async () => {
  if (!work.draft) return;
  const isDone = await copy(work.rewritten());
  const done = work.sentences().every((at) => work.view(at).version) ? "Copied." : "Copied, with some sentences not rewritten yet.";
  byId("copied").textContent = isDone ? done : "The browser refused. Select the text and copy it.";
};
byId("undo").onclick = () => travel(work.undo);
byId("redo").onclick = () => travel(work.redo);
byId("next-doubt").onclick = () => {
  select(doubtful().find((at) => at > (selected ?? -1)) ?? doubtful()[0]);
  focus(selected);
  byId("inspector").scrollIntoView({ block: "nearest" });
};
addEventListener("keydown", (event) => {
  const [key, isTyping] = [event.key?.toLowerCase(), event.target.matches("textarea, [type=password], [contenteditable]")];
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || isTyping || byId("message-view").hidden) return;
  event.preventDefault();
  travel(key === "y" || event.shiftKey ? work.redo : work.undo);
});

onChoice((id) => {
  show();
  if (byId("message-view").hidden) return;
  if (id === "strength" && work.draft && !isStale()) {
    const { step } = choice();
    work.update({ step, asked: work.withStep(work.draft.asked, step) });
    notice.run(fill);
  } else if (work.draft && input.value.trim()) notice.run(rewrite);
  else if (id === "model") notice.run(prepare);
});

let step = work.draft?.step;
work.onDraft(() => {
  if (step !== work.draft.step && !isStale()) choose(work.draft); // as when a column is chosen
  step = work.draft.step;
  show();
});
input.value = read("text") ?? "";
show();
notice.run(prepare);
