// The rewrites that the user accepts, and their files for `stx train --pairs`.

const STORE = "stx_jax.pairs";
const FORMULA = /^[\s\p{C}]*[=+\-@＝＋－＠]/u;
const byId = (id) => document.getElementById(id);

let pairs = JSON.parse(sessionStorage.getItem(STORE) ?? "[]");

// A source keeps one rewrite for each style, the latest.
export function accept(pair) {
  pairs = [...pairs.filter((old) => old.source !== pair.source || old.to !== pair.to), pair];
  show();
}

function cell(text) {
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function download(styles, chosen) {
  const sides = (pair) => styles.map((style) => (style === pair.to ? pair.text : pair.source));
  const lines = [styles, ...chosen.map(sides)].map((row) => `${row.map(cell).join(",")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = `pairs.${styles.join(".")}.csv`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// A file has two columns, so each two styles have their own.
function downloadButtons() {
  const files = new Map();
  for (const pair of pairs) {
    const key = JSON.stringify([pair.from, pair.to].sort());
    if (!files.has(key)) files.set(key, []);
    files.get(key).push(pair);
  }
  return [...files.values()].map((chosen) => {
    const styles = [chosen[0].from, chosen[0].to];
    const button = document.createElement("button");
    const count = chosen.length === 1 ? "1 pair" : `${chosen.length} pairs`;
    button.textContent = `Download ${count} (${styles.join(", ")})`;
    button.onclick = () => download(styles, chosen);
    return button;
  });
}

function item(pair) {
  const row = byId("pair").content.cloneNode(true);
  row.querySelector("span").textContent = `${pair.source} → ${pair.text}`;
  row.querySelector("button").onclick = () => {
    pairs = pairs.filter((other) => other !== pair);
    show();
    byId(pairs.length ? "kept-title" : "text").focus();
  };
  return row;
}

function show() {
  byId("kept").hidden = !pairs.length;
  byId("downloads").replaceChildren(...downloadButtons());
  byId("pairs").replaceChildren(...pairs.map(item));
  sessionStorage.setItem(STORE, JSON.stringify(pairs));
}

show();
