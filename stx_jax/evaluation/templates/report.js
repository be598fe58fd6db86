const PAGE = 25;
const items = [...document.querySelectorAll(".rewrites li")];
const filters = [...document.querySelectorAll(".filters button")];
const search = document.getElementById("search");
const more = document.getElementById("more");
let chosen = "";
let limit = PAGE;

function show(count) {
  limit = count;
  const query = search.value.trim().toLowerCase();
  let matches = 0;
  for (const item of items) {
    const fits = (!chosen || [item.dataset.status, ...item.dataset.missed.split(",")].includes(chosen))
      && item.firstElementChild.textContent.toLowerCase().includes(query);
    matches += fits;
    item.hidden = !fits || matches > limit;
  }
  for (const filter of filters) filter.setAttribute("aria-pressed", filter.value === chosen);
  more.hidden = matches <= limit;
  document.getElementById("shown").textContent =
    matches ? `Showing ${Math.min(limit, matches)} of ${matches}` : "No rewrite matches.";
}

for (const filter of filters) filter.onclick = () => { chosen = filter.value; show(PAGE); };
search.oninput = () => show(PAGE);
more.onclick = () => show(limit + 4 * PAGE);
show(PAGE);
