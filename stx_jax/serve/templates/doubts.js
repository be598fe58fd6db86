// Puts a rewrite's flags in plain language, with the words that each is about.

const FACT = /^(?:added "(?<added>.*)"|lost "(?<lost>.*)"|changed "(?<old>.*)" to "(?<fresh>.*)")$/s;
const OFF_STYLE = "not in the target style";
// These are about the words that changed. The others are about the whole sentence.
const OF_CHANGES = new Map([
  ["awkward wording", "This may read awkwardly."],
  ["meaning changed", "This may not mean the same as the original."],
  ["a name or number changed", "A name, number or link may have changed."],
]);
const OF_WHOLE = new Map([
  [OFF_STYLE, "This may not sound STYLE yet."],
  ["partly in another style", "Part of this may not sound STYLE yet."],
  ["too long to judge", "This is too long to be checked."],
  ["empty", "This has no words."],
]);
const HARMLESS = new Map([
  ["no style to change", "There is no style to change here."],
  ["not in the language of the corpus", "This is not in the model's language."],
  ["unchanged", ""],
]);

// Each has a `reason`. It is about `added` and `lost` words, the `changes` or the `whole`.
export function doubts(source, version, to, status) {
  if (version.by) return version.flags.filter(isDoubt).map((flag) => doubt(flag, to));
  if (status === "too_long") return [{ reason: "This is too long to rewrite. Split it up.", whole: true }];
  const found = version.flags.filter(isDoubt).map((flag) => doubt(flag, to, version.text === source));
  if (version.text === source) return status === "already_in_style" ? [] : found;
  const isUnsure = !found.length && (version.confidence ?? 1) < 0.5;
  return isUnsure ? [{ reason: "The model is unsure of this change.", changes: true }] : found;
}

const isDoubt = (flag) => !HARMLESS.has(flag);

function doubt(flag, to, isRefused = false) {
  if (OF_CHANGES.has(flag)) return { reason: OF_CHANGES.get(flag), changes: true };
  const fact = FACT.exec(flag)?.groups;
  if (!fact) return { reason: OF_WHOLE.get(flag)?.replace("STYLE", () => to) ?? `Check this: ${flag}.`, whole: true };
  const [added, lost] = [fact.added ?? fact.fresh, fact.lost ?? fact.old];
  if (isRefused) {
    const deed = added && lost ? `turned “${lost}” into “${added}”` : added ? `added “${added}”` : `left out “${lost}”`;
    return { reason: `Left as it was, because the rewrite ${deed}.`, added: lost, whole: !lost };
  }
  if (added && lost) return { reason: `The original says “${lost}”, but this says “${added}”.`, added, lost };
  if (added) return { reason: `“${added}” is not in the original.`, added };
  return { reason: `“${lost}” from the original is missing.`, lost, changes: true };
}

// Why the model left a sentence alone, where that is no cause for doubt.
export function remark(source, version, to, status) {
  if (version.by || version.text !== source) return "";
  if (status === "already_in_style") return `This is already ${to}.`;
  return version.flags.map((flag) => HARMLESS.get(flag)).find(Boolean) ?? "The model found nothing to change.";
}
