// The message being worked on: its sentences, the model's results, the user's changes and undo.

import { ask } from "./api.js";
import { rewrites } from "./controls.js";
import { read, write } from "./storage.js";

const MOST_UNDONE = 200;
const VERSIONS = 4;
const listeners = [];
const past = [];
const future = [];
const saved = read("draft");
// Results stand apart from the draft, so that undoing loses none and a late one still finds its place.
const results = new Map(saved?.results);
const restored = new Set(results.keys());

// The `text`, the choice that it was rewritten with, the strengths `asked` and its `parts`.
// A part has a `source`, and is of the kind "sentence", "other" (such as a greeting) or "gap".
// It may have a version that the user has `chosen`, and one that they have `typed`.
// It is replaced and never changed, so that an earlier one can be brought back.
export let draft = saved?.draft ?? null;

export const onDraft = (listener) => listeners.push(listener);
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;
export const places = (kind) => draft?.parts.flatMap((part, at) => (kind(part.kind) ? [at] : [])) ?? [];
export const sentences = () => places((kind) => kind === "sentence");
export const byUser = (text) => ({ text, confidence: null, flags: [], by: "user" });

function key(at, step, n) {
  const { source, before, after } = draft.parts[at];
  return JSON.stringify([draft.model, draft.from, draft.to, step, n, before, source, after]);
}

export const result = (at, step = draft.step) => results.get(key(at, step, 1));
export const alternatives = (at) => results.get(key(at, draft.step, VERSIONS));

// What `marks.js` draws. It has no version while its result is awaited.
export function view(at, step = draft.step) {
  const { source, chosen, kind } = draft.parts[at];
  const found = result(at, step);
  const version = chosen ?? (kind === "sentence" ? found?.versions[0] : byUser(source));
  return { source, version, to: draft.to, status: found?.status };
}

export const rewritten = () => draft.parts.map((part, at) => view(at).version?.text ?? part.source).join("");

function changed() {
  const keys = sentences().flatMap((at) => draft.asked.map((step) => key(at, step, 1)));
  write("draft", { draft, results: keys.filter((k) => results.has(k)).map((k) => [k, results.get(k)]) });
  for (const listener of listeners) listener();
}

export function update(fields, isUndoable = true) {
  if (isUndoable && draft) {
    past.push(draft);
    past.splice(0, past.length - MOST_UNDONE);
    future.length = 0;
  }
  draft = { ...draft, ...fields };
  changed();
}

export function updatePart(at, fields, isUndoable) {
  update({ parts: draft.parts.with(at, { ...draft.parts[at], ...fields }) }, isUndoable);
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);

function travel(from, to) {
  if (!from.length) return;
  to.push(draft);
  draft = from.pop();
  changed();
}

export async function begin(text, choice, signal) {
  const { sentences: spans } = await ask("split", { body: { text }, query: { model: choice.model }, signal });
  // The model may have been trained again since the page was last open.
  for (const old of restored) results.delete(old);
  restored.clear();
  const parts = cut(text, spans);
  const isSameWay = draft && ["model", "from", "to"].every((name) => draft[name] === choice[name]);
  const earlier = [...(draft?.parts ?? [])];
  for (const part of parts.filter(({ kind }) => kind !== "gap")) {
    const at = earlier.findIndex(({ source }) => source === part.source);
    const [old] = at < 0 ? [] : earlier.splice(at, 1);
    if (old) Object.assign(part, { typed: old.typed, chosen: draft.to === choice.to ? old.chosen : undefined });
  }
  const isSame = isSameWay && draft.text === text;
  update({ ...choice, text, parts, asked: withStep(isSame ? draft.asked : [], choice.step) }, !isSame);
}

export const withStep = (asked, step) => [...new Set([...asked, step])].sort();

function cut(text, spans) {
  const characters = Array.from(text); // the service counts code points
  const slice = (start, end) => characters.slice(start, end).join("");
  const sources = spans.map((span) => slice(...span));
  const between = (start, end) =>
    slice(start, end).split(/(\S(?:.*\S)?)/).filter(Boolean)
      .map((source) => ({ source, kind: /\p{L}/u.test(source) ? "other" : "gap" }));
  const parts = spans.flatMap(([start], at) => [
    ...between(spans[at - 1]?.[1] ?? 0, start),
    { kind: "sentence", source: sources[at], before: sources[at - 1] ?? "", after: sources[at + 1] ?? "" },
  ]);
  return [...parts, ...between(spans.at(-1)?.[1] ?? 0)];
}

export const fetchAlternatives = (at, signal) => fetchResult(at, draft.step, signal, VERSIONS);

export async function fetchResult(at, step, signal, n = 1) {
  const [{ source, before, after }, name] = [draft.parts[at], key(at, step, n)];
  if (results.has(name)) return;
  const [found] = await rewrites([source], { ...draft, step }, { before, after, n }, signal);
  results.set(name, found);
  changed();
}

// The critic reads the user's own words too.
export async function review(at, signal) {
  const { source, typed } = draft.parts[at];
  const body = { sources: [source], rewrites: [typed.text], to: draft.to };
  const { results: [verdict] } = await ask("review", { body, query: { model: draft.model }, signal });
  const now = draft.parts[at];
  if (now?.typed !== typed) return;
  const judged = { ...typed, ...verdict };
  updatePart(at, { typed: judged, chosen: now.chosen?.text === typed.text ? judged : now.chosen }, false);
}
