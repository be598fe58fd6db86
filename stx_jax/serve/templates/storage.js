// Keeps work in the browser. What does not fit stays in memory, under a warning, until it does.

import { byId } from "./dom.js";

const PREFIX = "stx_jax.";
const FULL =
  "This browser's storage is full or switched off, so your latest work will not outlive this tab. " +
  "Copy or download it before you leave. Closing a table or removing pairs makes room.";
const unsaved = new Map();

export function read(name) {
  if (unsaved.has(name)) return unsaved.get(name);
  try {
    return JSON.parse(localStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

export function names(start) {
  let stored = [];
  try {
    stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    // It is switched off, which the first write reports.
  }
  const all = new Set([...stored.map((key) => key.slice(PREFIX.length)), ...unsaved.keys()]);
  return [...all].filter((name) => name.startsWith(start));
}

// A null removes the entry.
export function write(name, value) {
  unsaved.delete(name);
  if (!stores(name, value) && value !== null) unsaved.set(name, value);
  else for (const [other, waiting] of unsaved) if (stores(other, waiting)) unsaved.delete(other);
  const warning = unsaved.size ? FULL : "";
  if (byId("storage").textContent !== warning) byId("storage").textContent = warning;
}

function stores(name, value) {
  try {
    if (value === null) localStorage.removeItem(PREFIX + name);
    else localStorage.setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

addEventListener("beforeunload", (event) => {
  if (unsaved.size) event.preventDefault();
});
