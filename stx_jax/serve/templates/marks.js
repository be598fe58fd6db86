// Draws a version of a sentence: its changes, its doubts and how sure the model is.

import { changes } from "./changes.js";
import { element } from "./dom.js";
import { doubts, remark } from "./doubts.js";

// A `view` has the `source`, its `version`, the style `to` and the result's `status`.
export const doubtsOf = ({ source, version, to, status }) => (version ? doubts(source, version, to, status) : []);

export function markedText(view) {
  const { text } = view.version;
  const { added } = changes(view.source, text);
  const all = doubtsOf(view);
  const quoted = all.flatMap((doubt) => quotes(text, doubt.added, added).map((span) => [...span, doubt.reason]));
  // A vaguer doubt would hide the words that an exact one points to.
  const vague = all.flatMap((doubt) => {
    const spans = doubt.whole || !added.length ? [[0, text.length]] : added;
    return quoted.length ? [] : spans.map((span) => [...span, doubt.reason]);
  });
  return pieces(text, added, "new", [...quoted, ...vague]);
}

export function markedSource(view) {
  const { gone } = changes(view.source, view.version?.text ?? view.source);
  const lost = doubtsOf(view).flatMap((doubt) => quotes(view.source, doubt.lost, gone).map((span) => [...span, doubt.reason]));
  return pieces(view.source, gone, "gone", lost);
}

export function about(view, label = "") {
  const { source, version, to, status } = view;
  const reasons = doubtsOf(view).map(({ reason }) => element("span", reason, "reason"));
  const isJudged = version.confidence !== null && version.text !== source;
  const sure = isJudged ? `${Math.round(100 * version.confidence)}% sure` : "";
  const notes = [label, sure, reasons.length ? "" : remark(source, version, to, status)].filter(Boolean);
  return [...(notes.length ? [element("span", notes.join(" · "))] : []), ...reasons];
}

// Where the words stand: as whole words if they are, and among the changes if they are.
function quotes(text, words, changed) {
  if (!words) return [];
  const pattern = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+").replace(/['’]/g, "['’]");
  const find = (source) => Array.from(text.matchAll(new RegExp(source, "giu")), (m) => [m.index, m.index + m[0].length]);
  const whole = find(`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`);
  const spans = whole.length ? whole : find(pattern);
  const touched = spans.filter(([start, end]) => changed.some(([a, b]) => a < end && start < b));
  return touched.length ? touched : spans;
}

function pieces(text, changed, className, doubted) {
  const edges = [...changed, ...doubted].flatMap(([start, end]) => [start, end]);
  const cuts = [...new Set([0, text.length, ...edges])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, at) => {
    const covers = ([a, b]) => a <= cuts[at] && end <= b;
    const [piece, reasons] = [text.slice(cuts[at], end), doubted.filter(covers).map((span) => span[2])];
    if (reasons.length) return Object.assign(element("mark", piece), { title: reasons.join(" ") });
    return changed.some(covers) ? element("span", piece, className) : piece;
  });
}
