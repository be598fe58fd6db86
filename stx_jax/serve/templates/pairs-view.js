// Lists the saved pairs for editing, and downloads them for `stx train --pairs`.

import { ask, batches } from "./api.js";
import { connect } from "./controls.js";
import { arrange, byId, counted, draw, element, number, offer, saveCsv, stamp } from "./dom.js";
import { Notice } from "./notice.js";
import { fault, onPairs, put, remove, savedPairs } from "./pairs.js";

const PAGE = 50;
const FIELDS = ["from", "source", "to", "text"];
const notice = new Notice("pairs-notice");
const items = new Map(); // by their pairs' ids
const refused = new WeakMap(); // the service's reason, for a pair as it was when it was sent
const removed = [];
let shown = PAGE;

const faultOf = (pair) => fault(pair) || refused.get(pair);
const latest = (id) => savedPairs().find((pair) => pair.id === id);

function newItem({ id, styles }) {
  const item = stamp("pair");
  for (const name of FIELDS) {
    const field = item.querySelector(`.${name}`);
    if (field.options) offer(field, styles);
    field.oninput = () => put({ ...latest(id), [name]: field.value });
  }
  item.querySelector("button").onclick = () => {
    const next = item.nextElementSibling?.querySelector("button") ?? byId("restore");
    removed.push(latest(id));
    remove(latest(id));
    next.focus();
  };
  items.set(id, item);
  return item;
}

function filled(pair) {
  const item = items.get(pair.id) ?? newItem(pair);
  for (const name of FIELDS) {
    const field = item.querySelector(`.${name}`);
    if (field.value !== pair[name]) field.value = pair[name];
  }
  item.querySelector(".reason").textContent = faultOf(pair) ? `Left out of the file: ${faultOf(pair)}.` : "";
  return item;
}

// A file has two columns, so each two styles have their own.
function files() {
  const found = new Map();
  for (const pair of savedPairs().filter((each) => !faultOf(each)).reverse()) {
    const key = JSON.stringify([pair.from, pair.to].sort());
    if (!found.has(key)) found.set(key, []);
    found.get(key).push(pair);
  }
  return found;
}

async function download(key, signal) {
  await connect(signal);
  const [styles, chosen, lines] = [JSON.parse(key), files().get(key) ?? [], []];
  const sides = (pair) => styles.map((style) => (style === pair.to ? pair.text : pair.source));
  for (const batch of batches(chosen, 1000, sides)) {
    const answer = await ask("page/pairs", { body: { styles, pairs: batch.map(sides) }, signal });
    lines.push(lines.length ? "" : answer.header, answer.lines);
    answer.faults.forEach((reason, at) => reason && refused.set(batch[at], `training would skip it (${reason})`));
  }
  show();
  const count = chosen.filter((pair) => !faultOf(pair)).length;
  if (!count) throw new Error("Training could use none of these pairs. The reason stands under each.");
  saveCsv(`pairs.${styles.join(".")}.csv`, lines);
  const left = count < chosen.length ? ` Left out ${number(chosen.length - count)}, with the reason under each.` : "";
  return `Downloaded ${counted(count, "pair")}.${left}`;
}

function downloadButton([key, count]) {
  const button = element("button", `Download ${counted(count, "pair")} (${JSON.parse(key).join(", ")})`, "main");
  button.onclick = () => notice.run((signal) => download(key, signal));
  return button;
}

function show() {
  const [pairs, counts] = [savedPairs(), Array.from(files(), ([key, chosen]) => [key, chosen.length])];
  byId("pair-count").textContent = number(pairs.length);
  byId("no-pairs").hidden = pairs.length > 0;
  byId("more-pairs").hidden = pairs.length <= shown;
  byId("restore").hidden = !removed.length;
  draw(byId("downloads"), counts, () => counts.map(downloadButton));
  arrange(byId("pairs"), pairs.slice(0, shown).map(filled));
}

byId("restore").onclick = () => {
  const pair = removed.pop();
  put(pair);
  if (!removed.length) items.get(pair.id).querySelector("button").focus();
};
byId("more-pairs").onclick = () => {
  shown += PAGE;
  show();
};
onPairs(show);
show();
