// The saved pairs. Each has an entry of its own, so that two tabs never overwrite each other's.

import { names, read, write } from "./storage.js";

const listeners = [];
const identity = ({ source, text, to }) => JSON.stringify([source.trim(), text.trim(), to]);
let pairs = [];
let identities = new Set();

export const savedPairs = () => pairs;
export const isSaved = (pair) => identities.has(identity(pair));
export const onPairs = (listener) => listeners.push(listener);

function hold(all) {
  pairs = all.sort((a, b) => b.id.localeCompare(a.id));
  identities = new Set(pairs.map(identity));
  for (const listener of listeners) listener();
}

function load() {
  const isPair = (pair) => pair?.styles && ["id", "source", "text", "from", "to"].every((k) => typeof pair[k] === "string");
  hold(names("pair.").map(read).filter(isPair));
}

export function put(pair) {
  write(`pair.${pair.id}`, pair);
  hold([pair, ...pairs.filter(({ id }) => id !== pair.id)]);
}

export function remove(pair) {
  write(`pair.${pair.id}`, null);
  hold(pairs.filter(({ id }) => id !== pair.id));
}

// Why the training file cannot hold it, as far as that is plain to see.
export function fault({ source, text, from, to }) {
  if (!source.trim() || !text.trim()) return "one side is empty";
  if (source.trim() === text.trim()) return "both sides have the same text";
  return from === to ? `both sides are ${to}, and training needs two styles` : "";
}

// `seen` is the style that the model sees in the source. Returns what to tell the user.
export function accept(source, text, { from, to, styles }, seen) {
  if (!text.trim() || text.trim() === source.trim()) return "It rewrites nothing, so no pair is saved.";
  // From is chosen for a whole message, some of whose sentences may be in the style already.
  const style = seen === to ? to : from || seen || styles.find((other) => other !== to);
  const id = `${Date.now()}.${Math.random().toString(36).slice(2)}`;
  const pair = { id, source, text, from: style, to, styles };
  if (!isSaved(pair)) put(pair);
  if (!fault(pair)) return `Saved as a pair from ${style} to ${to}.`;
  return `Saved, but left out of the training file: ${fault(pair)}. You can change that under Saved pairs.`;
}

addEventListener("storage", ({ key }) => (key === null || key.includes(".pair.")) && load());
load();
