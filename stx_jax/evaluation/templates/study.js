const byId = (id) => document.getElementById(id);
const form = byId("questions");
const STORAGE_KEY = `stx-study:${STUDY}`;
let raters = []; // each has an id, a name and answers; the latest to answer is first
let current, position;

const isComplete = (answer) => QUESTIONS.every((question) => answer[question]);
const countAnswered = (rater) => rater.answers.filter(isComplete).length;
const folded = (name) => name.normalize("NFKC").toLowerCase().replace(/\s+/g, "");

function withStorage(use) {
  if (!byId("unsaved").hidden) return; // what is stored is behind what this page holds
  try {
    use();
  } catch {
    byId("unsaved").hidden = false;
  }
}

// Another tab may have answered meanwhile, so this comes before every change and download.
function reload() {
  withStorage(() => { raters = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? raters; });
  current &&= raters.find((rater) => folded(rater.name) === folded(current.name)) ?? current;
}

function record(question, choice) {
  reload();
  current.answers[position][question] = choice;
  raters = [current, ...raters.filter((rater) => rater !== current)];
  withStorage(() => localStorage.setItem(STORAGE_KEY, JSON.stringify(raters)));
  showAnswers();
}

function showAnswers() {
  const answer = current.answers[position];
  for (const radio of form.querySelectorAll("input")) {
    radio.checked = answer[radio.name] === radio.value;
  }
  byId("progress").value = countAnswered(current);
  byId("answered").textContent = `${countAnswered(current)} answered by ${current.name}`;
  byId("next").disabled = !isComplete(answer);
}

function showRaters() {
  byId("known").replaceChildren(...raters.map((rater) =>
    Object.assign(document.createElement("button"), {
      type: "button",
      textContent: `Go on as ${rater.name} (${countAnswered(rater)} of ${ITEMS.length} answered)`,
      onclick: () => start(rater.name),
    })));
}

function start(name) {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("-");
  current = { id, name, answers: ITEMS.map(() => ({})) };
  reload();
  const open = current.answers.findIndex((answer) => !isComplete(answer));
  go(open < 0 ? ITEMS.length : open);
}

function go(index) {
  position = index;
  const item = ITEMS[index];
  byId("welcome").hidden = true;
  byId("rating").hidden = !item;
  byId("finished").hidden = Boolean(item);
  if (!item) return;
  byId("position").textContent = `Sentence ${index + 1} of ${ITEMS.length}`;
  byId("source").textContent = item.source;
  byId("target").textContent = item.target;
  document.querySelectorAll(".side ul").forEach((list, side) => {
    list.replaceChildren(...item.sides[side].map((textContent) =>
      Object.assign(document.createElement("li"), { textContent, dir: "auto" })));
  });
  byId("back").disabled = index === 0;
  showAnswers();
  byId("position").focus();
  scrollTo(0, 0);
}

function download() {
  reload();
  const { id, name, answers } = current;
  const text = JSON.stringify({ study: STUDY, rater: name, id, saved: new Date(), answers });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `answers-${name.replace(/[^\p{L}\p{N}]+/gu, "_")}-${STUDY}.json`;
  link.click();
}

byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  reload();
  const name = byId("rater").value.trim();
  if (!raters.length || raters.some((rater) => folded(rater.name) === folded(name))) start(name);
  else byId("stranger").hidden = false; // it may be a slip of the hand
};
byId("afresh").onclick = () => byId("welcome").reportValidity() && start(byId("rater").value.trim());
form.onchange = (event) => record(event.target.name, event.target.value);
form.onsubmit = (event) => {
  event.preventDefault();
  if (isComplete(current.answers[position])) go(position + 1);
};
byId("back").onclick = byId("review").onclick = () => go(position - 1);
for (const button of document.querySelectorAll(".download")) button.onclick = download;

document.onkeydown = (event) => {
  if (byId("rating").hidden || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const choice = { 1: "A", 2: "none", 3: "B" }[event.key];
  const open = QUESTIONS.find((question) => !current.answers[position][question]);
  if (choice && open) record(open, choice);
  if (event.key === "Enter" && event.target.tagName !== "BUTTON") {
    event.preventDefault();
    form.requestSubmit();
  }
};

window.onstorage = () => {
  reload();
  showRaters();
  if (!byId("rating").hidden) showAnswers();
};

reload();
showRaters();
byId("rater").value = raters[0]?.name ?? "";
