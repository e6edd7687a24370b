// Where the page is. That stands in the fragment, so that the page works behind any proxy and under any path.

import { Watched } from "./watched.js";

function read() {
  try {
    const [view, item, step] = location.hash.slice(2).split("/").map(decodeURIComponent);
    return { view: view || "sessions", item, step: Number(step) || null };
  } catch {
    return { view: "sessions" };
  }
}

export const route = new Watched(read());

export function link(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts) {
  location.hash = link(...parts);
}

export function reread() {
  route.set(read());
}

addEventListener("hashchange", reread);
// A link to the step that the address already names changes nothing, but must still scroll there.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && reread());
