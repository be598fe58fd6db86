// Asks the service for rewrites and shows them. Text only ever enters the page as text.

import { accept } from "./pairs.js";

const OUTCOMES = {
  missed_style: "It changed, but may not have reached the style.",
  already_in_style: "It is already in that style.",
  unchanged: "The model found nothing to change.",
  withheld: "No rewrite was sure enough.",
  too_long: "It is too long. Split it into shorter lines.",
};
const byId = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
let latest = new AbortController();

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function say(status, error = "") {
  byId("status").textContent = status;
  byId("error").textContent = error;
  if (error) byId("error").scrollIntoView({ block: "nearest" });
}

async function ask(route, body, signal) {
  const key = byId("key").value;
  const response = await fetch(`v1/${route}`, {
    method: body ? "POST" : "GET",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => Promise.reject(new Error("The service does not answer. Is it still running?")));
  byId("unlock").hidden = response.status !== 401;
  if (response.status === 401) throw new Error(key ? "That key is wrong." : "Enter the service's key.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

// Offsets count code points, where JavaScript's strings count halves of them.
function marked(source, edits) {
  const characters = Array.from(source);
  const pieces = [];
  let position = 0;
  for (const { start, end, replacement } of edits) {
    pieces.push(characters.slice(position, start).join(""));
    if (start < end) pieces.push(element("del", characters.slice(start, end).join("")));
    if (replacement) pieces.push(element("ins", replacement));
    position = end;
  }
  return [...pieces, characters.slice(position).join("")];
}

function rewriteItem(rewrite, pair) {
  const item = byId("rewrite").content.cloneNode(true);
  const [shown, correction, scores, acceptButton, correctButton] = [
    ".marked", "textarea", ".scores", ".accept", ".correct",
  ].map((selector) => item.querySelector(selector));
  const confidence = rewrite.confidence === null ? "" : ` · confidence ${percent(rewrite.confidence)}`;
  shown.append(...marked(pair.source, rewrite.edits));
  scores.append(
    `style ${percent(rewrite.style_score)}${confidence}`,
    ...rewrite.flags.map((flag) => element("span", flag, "flag")),
  );
  correction.value = rewrite.text;
  correctButton.onclick = () => {
    correction.hidden = false;
    correction.focus();
  };
  acceptButton.onclick = () => {
    const text = correction.value.replace(/\s*\n\s*/g, " ").trim();
    if (pair.from === pair.to) return say("", "A pair needs two styles. Choose another under From.");
    if (!text || text === pair.source) return say("", "That rewrites nothing. Correct it first.");
    accept({ ...pair, text });
    acceptButton.textContent = "Accepted";
    say("The pair is listed below.");
  };
  correction.oninput = () => (acceptButton.textContent = "Accept");
  correction.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    acceptButton.focus();
    acceptButton.click();
  };
  return item;
}

function resultSection(result, from, to) {
  const section = byId("result").content.cloneNode(true);
  const pair = { source: result.source, from, to };
  section.querySelector(".source").textContent = result.source;
  section.querySelector(".outcome").textContent = OUTCOMES[result.status] ?? "";
  section.querySelector("ol").append(...result.rewrites.map((each) => rewriteItem(each, pair)));
  return section;
}

function likeliestOther(probabilities, to) {
  const others = Object.keys(probabilities).filter((style) => style !== to);
  return others.sort((a, b) => probabilities[b] - probabilities[a])[0];
}

async function rewrite(event) {
  event.preventDefault();
  const texts = byId("text").value.split("\n").map((line) => line.trim()).filter(Boolean);
  if (!texts.length) return say("", "Type some text first.");
  const [to, source] = [byId("to").value, byId("source").value || null];
  const strength = byId("automatic").checked ? null : byId("strength").valueAsNumber;
  const body = { texts, to, source, strength, n: byId("count").valueAsNumber };
  latest.abort();
  const { signal } = (latest = new AbortController());
  say("Rewriting…");
  try {
    const styles = await ask("classify", { texts }, signal);
    const { results } = await ask("transfer", body, signal);
    const from = (index) => source ?? likeliestOther(styles.results[index].probabilities, to);
    byId("results").replaceChildren(...results.map((each, i) => resultSection(each, from(i), to)));
    const count = results.flatMap((each) => each.rewrites).filter((r) => r.edits.length).length;
    say(count === 1 ? "1 rewrite." : `${count} rewrites.`);
  } catch (error) {
    if (!signal.aborted) say("", error.message);
  }
}

function showStrength() {
  const isAutomatic = byId("automatic").checked;
  byId("strength-shown").textContent = isAutomatic ? "just enough" : byId("strength").value;
}

async function start(event) {
  event?.preventDefault();
  try {
    const model = await ask("model");
    const options = () => model.styles.map((style) => new Option(style, style));
    const critic = model.has_critic ? "" : " It has no critic, so rewrites have no confidence.";
    byId("about").textContent = `Method: ${model.method}. Styles: ${model.styles.join(", ")}.${critic}`;
    byId("source").replaceChildren(byId("source").options[0], ...options());
    byId("to").replaceChildren(...options());
    byId("to").selectedIndex = 1;
    byId("ask").hidden = false;
    byId("text").focus();
    say("");
  } catch (error) {
    say("", error.message);
    byId("key").focus();
  }
}

byId("ask").onsubmit = rewrite;
byId("unlock").onsubmit = start;
byId("automatic").onchange = showStrength;
byId("strength").oninput = () => {
  byId("automatic").checked = false;
  showStrength();
};
byId("text").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("ask").requestSubmit();
};
showStrength();
start();
