// The table being worked through: its rows, the model's results and the user's corrections.

import { ask, batches, limits } from "./api.js";
import { rewrites } from "./controls.js";
import { number } from "./dom.js";
import { doubtsOf } from "./marks.js";
import { read, write } from "./storage.js";

const ROWS_AT_ONCE = 8;

export let file = read("table.file"); // as the service read it, with its `name`
export let job = file && read("table.job"); // the choice, the `column`, and each row's result
// Under the column and style that they were made for, so that asking again loses none.
let corrections = (file && read("table.corrections")) ?? {};

const key = (row) => JSON.stringify([job.column, job.to, row]);
export const correction = (row) => corrections[key(row)] ?? {};
export const hasCorrections = () => Object.keys(corrections).length > 0;
export const done = () => job?.results.length ?? 0;

export function correct(row, fields) {
  corrections[key(row)] = { ...correction(row), ...fields };
  write("table.corrections", corrections);
}

export function view(row) {
  const [found, { text }] = [job.results[row], correction(row)];
  const [source, best] = [file.rows[row][job.column], found?.versions[0]];
  const isOwn = text !== undefined && text !== best?.text;
  return { source, version: isOwn ? { text, confidence: null, flags: [], by: "user" } : best, to: job.to, status: found?.status };
}

// With no critic, the chance of the style stands in for confidence.
function sureness(row) {
  const { status, versions: [best] } = job.results[row];
  const source = file.rows[row][job.column];
  const isDoubted = doubtsOf({ source, version: best, to: job.to, status }).length > 0;
  if (best.text === source) return isDoubted ? 0 : 1.5;
  return best.confidence ?? ((best.score ?? 1) + !isDoubted) / 2;
}

// The rows that have a text and a result: the least sure first, and the checked ones last.
export function queue() {
  const rows = (job?.results ?? []).flatMap(({ status }, row) => (status === "empty" ? [] : [row]));
  const ranks = new Map(rows.map((row) => [row, sureness(row) + (correction(row).isChecked ? 2 : 0)]));
  return rows.sort((a, b) => ranks.get(a) - ranks.get(b));
}

export async function readFile(dropped, signal) {
  if (dropped.size > limits.body_bytes) {
    throw new Error(
      `${dropped.name} has ${number(dropped.size)} bytes, and the limit is ${number(limits.body_bytes)}. ` +
        "Split it, or use `stx transfer --table`.",
    );
  }
  const { name } = dropped;
  return { name, ...(await ask("page/table", { body: dropped, query: { name }, signal })) };
}

export function open(table) {
  [file, job, corrections] = [table, null, {}];
  write("table.job", null);
  write("table.corrections", null);
  write("table.file", file);
}

// It goes on from where the same job stopped.
export async function rewriteRows(wanted, signal, onResults) {
  const isSame = job && ["model", "from", "to", "step", "column"].every((name) => job[name] === wanted[name]);
  if (!isSame || done() === file.rows.length) job = { ...wanted, results: [] };
  onResults();
  const texts = file.rows.slice(done()).map((cells) => cells[job.column]);
  for (const batch of batches(texts, Math.min(ROWS_AT_ONCE, limits.texts, limits.queue))) {
    job.results.push(...(await rewrites(batch, job, {}, signal)));
    write("table.job", job);
    onResults();
  }
}

// The whole table in its own order. The service guards each cell against being read as a formula.
export async function csvLines(signal) {
  const added = (row) => {
    const shown = job && view(row);
    if (!shown?.version || shown.status === "empty") return ["", "", "", ""];
    const reasons = doubtsOf(shown).map(({ reason }) => reason).join(" ");
    return [shown.version.text, String(shown.version.confidence ?? ""), reasons, correction(row).isChecked ? "yes" : ""];
  };
  const rows = [[...file.columns, ...file.added_columns], ...file.rows.map((cells, row) => [...cells, ...added(row)])];
  const lines = [];
  for (const batch of batches(rows, 1000)) lines.push((await ask("page/csv", { body: { rows: batch }, signal })).lines);
  return lines;
}
