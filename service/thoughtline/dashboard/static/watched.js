// A value that lives outside the components, and renders those that use it again when it changes.

import { useLayoutEffect, useState } from "./preact.js";

export class Watched {
  #listeners = new Set();

  constructor(value) {
    this.value = value;
  }

  set(value) {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Returns the function that stops the listening. */
  listen(listener) {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useWatched(watched) {
  const [, setValue] = useState(watched.value);
  useLayoutEffect(() => {
    setValue(watched.value);
    return watched.listen(setValue);
  }, [watched]);
  return watched.value;
}
