// The choice of model, styles and strength, and the wait for a model to be ready.

import { ask, limits } from "./api.js";
import { byId, offer } from "./dom.js";
import { read, write } from "./storage.js";

export const STEPS = [
  { name: "Automatic", strength: null },
  { name: "Gentle", strength: 0.3 },
  { name: "Medium", strength: 0.65 },
  { name: "Strong", strength: 1 },
];
const POLL_MILLISECONDS = 500;
const listeners = [];
const warm = new Map(); // each ready model's description
let models = [];

export const onChoice = (listener) => listeners.push(listener);
export const hasCritic = (model) => warm.get(model)?.has_critic;
const chosenModel = () => models.find(({ name }) => name === byId("model").value);

export function choice() {
  const [model, from, to] = ["model", "from", "to"].map((id) => byId(id).value);
  return { model, styles: chosenModel()?.styles ?? [], from, to, step: byId("strength").valueAsNumber };
}

export function choose({ model, from, to, step }) {
  byId("strength").value = step ?? 0;
  showStep();
  if (!models.length) return;
  offer(byId("model"), models.map(({ name }) => name), model);
  const { styles, purpose } = chosenModel();
  offer(byId("from"), styles, from);
  byId("from").prepend(new Option("Detect", ""));
  if (!styles.includes(from)) byId("from").value = "";
  offer(byId("to"), styles, styles.includes(to) ? to : styles.at(-1));
  byId("purpose").textContent = purpose;
  byId("model-field").hidden = models.length < 2;
}

function showStep() {
  const { name } = STEPS[byId("strength").valueAsNumber];
  byId("strength-name").textContent = name;
  byId("strength").setAttribute("aria-valuetext", name);
}

export async function connect(signal) {
  if (models.length) return;
  const listed = await ask("models", { signal });
  Object.assign(limits, listed.limits);
  models = listed.models;
  choose(read("choice") ?? {});
}

// It polls, since a proxy would give up on one request that waits for a download.
export async function whenReady(model, signal, say) {
  const query = { model };
  while (!(await ask("warmup", { body: {}, query, signal })).ready) {
    const size = models.find(({ name }) => name === model)?.download_bytes;
    const download = size ? ` Its first use downloads ${Math.round(size / 1e6)} MB.` : "";
    say(`The model is warming up.${download} Leave this page open, and it goes on by itself.`);
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
  }
  if (!warm.has(model)) warm.set(model, await ask("model", { query, signal }));
}

// For each text: its status, the style that it seems to have, and its versions, best first.
export async function rewrites(texts, { model, from, to, step }, more, signal) {
  const body = { texts, to, source: from || null, strength: STEPS[step].strength, ...more };
  const { results } = await ask("sentences", { body, query: { model }, signal });
  return results.map(({ status, source_style: style, rewrites }) => ({
    status: status === "unchanged" && style === to ? "already_in_style" : status,
    style,
    versions: rewrites.map(version),
  }));
}

// Only a sentence's own flags tell that it needed a change and got none.
function version({ text, confidence, flags, style_score: score, sentences }) {
  const all = flags.length ? flags : [...new Set(sentences.flatMap((sentence) => sentence.flags))];
  return { text, confidence, flags: all, score };
}

for (const id of ["model", "from", "to", "strength"]) {
  byId(id).onchange = () => {
    if (id === "model") choose(choice());
    write("choice", choice());
    for (const listener of listeners) listener(id);
  };
}
byId("strength").oninput = showStep;
showStep();
