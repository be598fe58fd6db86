// Starts the three views, and shows the one that the address names.

import "./message-view.js";
import "./pairs-view.js";
import "./table-view.js";
import { byId } from "./dom.js";

function show() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    byId(`${link.hash.slice(1)}-view`).hidden = link !== current;
    link.ariaCurrent = link === current ? "page" : null;
  }
  byId("controls").hidden = current.hash === "#pairs";
}

addEventListener("hashchange", show);
show();
byId("text").focus();
