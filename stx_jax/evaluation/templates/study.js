const byId = (id) => document.getElementById(id);
const form = byId("questions");
let rater, answers, position;

const isComplete = (answer) => QUESTIONS.every((question) => answer[question]);
const storageKey = () => `stx-study:${STUDY}:${rater.toLowerCase()}`;

function restore() {
  try {
    const saved = JSON.parse(localStorage.getItem(storageKey()));
    if (saved?.length === ITEMS.length) return saved;
  } catch {
    byId("unsaved").hidden = false;
  }
  return ITEMS.map(() => ({}));
}

function record(question, choice) {
  answers[position][question] = choice;
  try {
    localStorage.setItem(storageKey(), JSON.stringify(answers));
  } catch {
    byId("unsaved").hidden = false;
  }
  showAnswers();
}

function showAnswers() {
  for (const radio of form.querySelectorAll("input")) {
    radio.checked = answers[position][radio.name] === radio.value;
  }
  const done = answers.filter(isComplete).length;
  byId("progress").value = done;
  byId("answered").textContent = `${done} answered`;
  byId("next").disabled = !isComplete(answers[position]);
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
  const text = JSON.stringify({ study: STUDY, rater, answers });
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `answers-${rater.replace(/[^\p{L}\p{N}]+/gu, "_")}-${STUDY}.json`;
  link.click();
}

byId("welcome").onsubmit = (event) => {
  event.preventDefault();
  rater = byId("rater").value.trim();
  answers = restore();
  const open = answers.findIndex((answer) => !isComplete(answer));
  go(open < 0 ? ITEMS.length : open);
};
form.onchange = (event) => record(event.target.name, event.target.value);
form.onsubmit = (event) => {
  event.preventDefault();
  if (isComplete(answers[position])) go(position + 1);
};
byId("back").onclick = byId("review").onclick = () => go(position - 1);
for (const button of document.querySelectorAll(".download")) button.onclick = download;

document.onkeydown = (event) => {
  if (byId("rating").hidden || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const choice = { 1: "A", 2: "none", 3: "B" }[event.key];
  const open = QUESTIONS.find((question) => !answers[position][question]);
  if (choice && open) record(open, choice);
  if (event.key === "Enter" && event.target.tagName !== "BUTTON") {
    event.preventDefault();
    form.requestSubmit();
  }
};
