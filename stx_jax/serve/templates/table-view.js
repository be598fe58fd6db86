// Takes a dropped table, and lists its rows for checking with the least sure first.

import { choice, connect, whenReady } from "./controls.js";
import { arrange, byId, counted, draw, forget, number, saveCsv, stamp } from "./dom.js";
import { about, markedSource, markedText } from "./marks.js";
import { Notice } from "./notice.js";
import { accept } from "./pairs.js";
import * as sheet from "./sheet.js";

const PAGE = 25;
const notice = new Notice("table-notice", byId("stop-rows"));
const list = byId("rows");
const items = new Map(); // by their rows
let order = [];
let shown = PAGE;
let rewriting = null; // the signal of the job in progress

function newItem(row) {
  const item = stamp("row");
  const cell = item.querySelector(".cell");
  item.querySelector(".number").textContent = `Row ${number(row + 1)}`;
  cell.ariaLabel = `Rewrite of row ${row + 1}`;
  cell.oninput = () => {
    sheet.correct(row, { text: cell.textContent && cell.innerText, isChecked: false });
    forget(cell);
    show();
  };
  cell.onblur = () => filled(row);
  cell.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    check(row);
  };
  item.querySelector(".accept").onclick = () => check(row, ".accept");
  items.set(row, item);
  return item;
}

function filled(row) {
  const item = items.get(row) ?? newItem(row);
  const [view, { isChecked }] = [sheet.view(row), sheet.correction(row)];
  const [original, cell, notes, button] = [".original", ".cell", ".about", ".accept"].map((part) => item.querySelector(part));
  draw(original, view, () => markedSource(view));
  if (document.activeElement !== cell) draw(cell, view, () => markedText(view));
  draw(notes, view, () => about(view, view.version.by ? "Your correction" : ""));
  button.textContent = isChecked ? "Accepted" : "Accept";
  button.classList.toggle("done", Boolean(isChecked));
  return item;
}

function check(row, part = ".cell") {
  const [{ source, version }, next] = [sheet.view(row), order[order.indexOf(row) + 1]];
  sheet.correct(row, { text: version.text, isChecked: true });
  notice.say(`Row ${row + 1}: ${accept(source, version.text, sheet.job, sheet.job.results[row].style)}`);
  show(true);
  (items.get(next)?.isConnected ? items.get(next) : list.firstElementChild).querySelector(part).focus();
}

// Rows do not move under a user who is at work in them, so new ones wait below.
function show(maySort = !list.contains(document.activeElement)) {
  const [{ file }, queue] = [sheet, sheet.queue()];
  byId("table-tools").hidden = byId("table-work").hidden = !file;
  order = maySort ? queue : [...new Set([...order.filter((row) => row < sheet.done()), ...queue])];
  arrange(list, order.slice(0, shown).map(filled));
  byId("more-rows").hidden = order.length <= shown;
  if (!file) return;
  const checked = queue.filter((row) => sheet.correction(row).isChecked).length;
  byId("table-title").textContent = file.name;
  byId("table-progress").textContent = sheet.job
    ? `${number(sheet.done())} of ${counted(file.rows.length, "row")} rewritten as ${sheet.job.to}, and ${number(checked)} checked. The least sure come first.`
    : `It has ${counted(file.rows.length, "row")}. Check the column and the styles, and press Rewrite the rows.`;
}

function showFile() {
  const column = sheet.job?.column ?? sheet.file?.text_column;
  byId("column").replaceChildren(...(sheet.file?.columns ?? []).map((name, at) => new Option(name || `Column ${at + 1}`, at, false, at === column)));
  items.clear();
  shown = PAGE;
  show(true);
}

function replace(table) {
  const question = `Close ${sheet.file?.name}? Corrections that you have neither accepted nor downloaded will be lost.`;
  if (sheet.hasCorrections() && !confirm(question)) return;
  sheet.open(table);
  showFile();
}

// A file that is refused leaves the open table as it was.
function take(dropped) {
  location.hash = "table";
  notice.run(async (signal, say) => {
    say(`Reading ${dropped.name}…`);
    await connect(signal);
    replace(await sheet.readFile(dropped, signal));
  });
}

async function rewrite(signal, say) {
  rewriting = signal;
  await connect(signal);
  await whenReady(choice().model, signal, say);
  say("Rewriting…");
  await sheet.rewriteRows({ ...choice(), column: Number(byId("column").value) }, signal, () => show());
  return "Every row is rewritten.";
}

byId("rewrite-rows").onclick = () => notice.run(rewrite);
byId("download-table").onclick = () => {
  const wasRewriting = rewriting?.aborted === false;
  notice.run(async (signal, say) => {
    await connect(signal);
    const left = sheet.file.rows.length - sheet.done();
    saveCsv(`${sheet.file.name.replace(/\.\w+$/, "")}.rewritten.csv`, await sheet.csvLines(signal));
    if (wasRewriting && left) return rewrite(signal, say);
    return left ? `Downloaded, with ${counted(left, "row")} not rewritten yet.` : "Downloaded.";
  });
};
byId("close-table").onclick = () => {
  notice.cancel();
  replace(null);
  byId("file").focus();
};
byId("more-rows").onclick = () => {
  shown += PAGE;
  show(false);
};
byId("file").onchange = ({ target }) => {
  if (target.files.length) take(target.files[0]);
  target.value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type === "drop" && event.dataTransfer.files.length) take(event.dataTransfer.files[0]);
  });
}
showFile();
