// Where the page is, as `#/view/item/step?filters`. A fragment works behind any proxy and under any path.

import { signOuts } from "./service/credentials.js";
import { Watched } from "./watched.js";

/** These filters apply to the open item, so a link to another item leaves them behind. */
const ITEM_FILTERS = ["find", "cue", "tag"];

/** `arrival` is a new object after each navigation, and stays the same when only a filter changes. */
export const route = new Watched(null);

/** The latest filters of each view, so that a visit to another view does not lose them. */
const latestFilters = new Map();

export function link(view, item, step) {
  const filters = new URLSearchParams(latestFilters.get(view));
  if (view !== route.value.view || item !== route.value.item) for (const name of ITEM_FILTERS) filters.delete(name);
  return address({ view, item, step, filters });
}

export function go(...parts) {
  location.hash = link(...parts);
}

/** Sets filters, each to a text or a list of texts, and moves to `step` if it is given. It adds no history entry. */
export function refine({ step, ...changes }) {
  const filters = new URLSearchParams(route.value.filters);
  for (const [name, values] of Object.entries(changes)) {
    filters.delete(name);
    for (const value of [values].flat()) if (value) filters.append(name, value);
  }
  show({ ...route.value, filters, ...(step && { step, arrival: {} }) });
  history.replaceState(history.state, "", address(route.value));
}

/** Follows the address. One from before the last sign-out is dropped, since it may name the last user's data. */
export function reread() {
  const isOutdated = history.state && history.state.signOuts !== signOuts.value;
  history.replaceState({ signOuts: signOuts.value }, "", isOutdated ? "#/" : undefined);
  const [path, ...query] = location.hash.slice(2).split("?");
  const [view, item, step] = path.split("/").map(decoded);
  show({ view: view || "sessions", item, step, filters: new URLSearchParams(query.join("?")), arrival: {} });
}

function show(place) {
  latestFilters.set(place.view, place.filters);
  route.set(place);
}

function address({ view, item, step, filters }) {
  const path = [view, item, step].filter(Boolean).map(encodeURIComponent).join("/");
  return `#/${path}${filters.size ? `?${filters}` : ""}`;
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

reread();
addEventListener("hashchange", reread);
// A link to the step that the address already names changes nothing, but must still scroll there.
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && reread());
signOuts.listen(() => {
  latestFilters.clear();
  reread();
});
