// Finds the words that differ between a text and its rewrite.

const words = new Intl.Segmenter(undefined, { granularity: "word" });
const MOST_CELLS = 1_000_000; // past this, everything between the common ends counts as changed

const tokens = (text) => Array.from(words.segment(text)).filter(({ segment }) => segment.trim());

// The spans of `source` that are gone, and those of `text` that are new.
export function changes(source, text) {
  if (source === text) return { gone: [], added: [] };
  const [old, fresh] = [tokens(source), tokens(text)];
  const same = (a, b) => a.segment === b.segment;
  while (old.length && fresh.length && same(old.at(-1), fresh.at(-1))) old.pop(), fresh.pop();
  const kept = new Set();
  if (old.length * fresh.length <= MOST_CELLS) {
    const common = Array.from({ length: old.length + 1 }, () => new Uint16Array(fresh.length + 1));
    for (let i = old.length - 1; i >= 0; i--) {
      for (let j = fresh.length - 1; j >= 0; j--) {
        common[i][j] = same(old[i], fresh[j]) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
      }
    }
    for (let i = 0, j = 0; i < old.length && j < fresh.length; ) {
      if (same(old[i], fresh[j])) kept.add(old[i++]).add(fresh[j++]);
      else if (common[i + 1][j] >= common[i][j + 1]) i++;
      else j++;
    }
  }
  return { gone: runs(old, kept), added: runs(fresh, kept) };
}

function runs(all, kept) {
  const spans = [];
  all.forEach((token, at) => {
    if (kept.has(token)) return;
    const start = at && !kept.has(all[at - 1]) ? spans.pop()[0] : token.index;
    spans.push([start, token.index + token.segment.length]);
  });
  return spans;
}
