// Small helpers for the page's elements. Text only ever enters the page as text.

export const byId = (id) => document.getElementById(id);
export const stamp = (name) => byId(`${name}-template`).content.firstElementChild.cloneNode(true);
export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// A button that is really disabled would drop the keyboard's focus.
export function enable(button, isOn) {
  button.setAttribute("aria-disabled", !isOn);
}

export function offer(select, values, chosen) {
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}

// Redrawing what has not changed would lose the user's selection.
const drawn = new WeakMap();
export function draw(node, content, children) {
  const signature = JSON.stringify(content);
  if (drawn.get(node) !== signature) node.replaceChildren(...children());
  drawn.set(node, signature);
}

export const forget = (node) => drawn.delete(node);

// Moves only the children that are out of place, so that the focus stays where it can.
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, at) => {
    if (parent.children[at] !== child) parent.insertBefore(child, parent.children[at] ?? null);
  });
}

export function saveCsv(name, lines) {
  const link = document.createElement("a");
  // Without the byte-order mark, Excel does not read the file as UTF-8.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Browsers give the clipboard only to secure pages, which a service on a LAN is not.
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isDone = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isDone;
  }
}
