// How a component reads from the service and stays current, and how it acts on the service.

import { useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { Watched, useWatched } from "../watched.js";
import { events } from "./feed.js";
import { pause } from "./pause.js";

const PAUSE_MS = 500;
const RETRY_MS = 2000;
const OVERDUE_MS = 2000;
const PAGE = 50;

/** The readings whose value may be out of date, each with the error that keeps it so, or else null. */
export const stale = new Watched(new Map());

/**
 * Keeps `{value, error}` current for `read(signal, previousValue)`. New `inputs` start afresh, with no value.
 *
 * It reads again after an event for which `follows(event)` is true, after `pollMs` without one, and after a failure.
 * Reads are at least `pauseMs` apart, so a flood of events costs no more than a trickle. The first waits `delayMs`.
 */
export function useReading(read, inputs, options = {}) {
  const reading = useMemo(() => new Reading(), inputs);
  Object.assign(reading, { read, options });
  useLayoutEffect(() => reading.start(), [reading]);
  return { ...useWatched(reading), refresh: () => reading.refresh() };
}

/** A reading of a list by `read(wanted, signal)`, where `showMore()` raises how many items are wanted. */
export function useList(read, inputs, options) {
  const size = useMemo(() => ({ wanted: PAGE }), inputs);
  const reading = useReading((signal) => read(size.wanted, signal), inputs, options);

  function showMore() {
    size.wanted += PAGE;
    reading.refresh();
  }

  return { ...reading, showMore };
}

class Reading extends Watched {
  #life = new AbortController();
  /** Aborted when there is a reason to read again. */
  #cue = new AbortController();
  /** Aborted when that reason cannot wait for the pause between reads. */
  #urgentCue = new AbortController();

  constructor() {
    super({});
  }

  /** Returns the function that stops it. */
  start() {
    const stopListening = events.listen((batch) => this.#onEvents(batch));
    this.#run(this.#life.signal);
    return () => {
      stopListening();
      for (const each of [this.#life, this.#cue, this.#urgentCue]) each.abort();
      this.#markCurrent();
    };
  }

  refresh() {
    this.#cue.abort();
    this.#urgentCue.abort();
  }

  #onEvents(batch) {
    const { follows, pollMs } = this.options;
    const followed = follows ? batch.filter(follows) : [];
    if ((follows || pollMs) && batch.some(({ event }) => event === "reset" || event === "connected")) {
      this.#markStale();
      this.refresh();
    } else if (followed.length) this.#cue.abort();
  }

  async #run(signal) {
    if (this.options.delayMs) await pause(this.options.delayMs, signal);
    while (!signal.aborted) {
      this.#cue = new AbortController();
      this.#urgentCue = new AbortController();
      const started = performance.now();
      const error = await this.#readOnce(signal);
      const { pauseMs = PAUSE_MS, pollMs } = this.options;
      // A slow read is followed by a longer pause. While a change waits out a long one, the value counts as stale.
      const rest = Math.max(pauseMs, 3 * (performance.now() - started));
      if (!error && rest > OVERDUE_MS) onAbort(this.#cue.signal, () => this.#markStale());
      await pause(error ? RETRY_MS : rest, this.#urgentCue.signal);
      if (!error || error.mayPass === false) await this.#waitForCue(pollMs && Math.max(pollMs - rest, 1));
      while (document.hidden)
        await new Promise((resume) => addEventListener("visibilitychange", resume, { once: true }));
    }
  }

  async #readOnce(signal) {
    const overdue = setTimeout(() => this.#markStale(), OVERDUE_MS);
    try {
      this.set({ value: await this.read(signal, this.value.value) });
      if (!this.#urgentCue.signal.aborted) this.#markCurrent();
    } catch (error) {
      this.set({ value: this.value.value, error });
      // With no value, the view shows the error itself, and nothing on the screen is out of date.
      if (this.value.value === undefined) this.#markCurrent();
      else this.#markStale(error);
      return error;
    } finally {
      clearTimeout(overdue);
    }
  }

  async #waitForCue(ms) {
    const { signal } = this.#cue;
    if (ms) await pause(ms, signal);
    else await new Promise((resume) => onAbort(signal, resume));
  }

  #markStale(error = stale.value.get(this) ?? null) {
    if (!this.#life.signal.aborted) stale.set(new Map(stale.value).set(this, error));
  }

  #markCurrent() {
    if (stale.value.has(this)) stale.set(new Map([...stale.value].filter(([reading]) => reading !== this)));
  }
}

function onAbort(signal, listener) {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", listener);
}

/** Something that the user sets off with `run`, and how it last went. `act` gets a signal, which `cancel` aborts. */
export function useAction(act) {
  const [state, setState] = useState({});
  const running = useRef(null);

  async function run(...given) {
    if (running.current) return;
    const { signal } = (running.current = new AbortController());
    setState({ isBusy: true });
    const outcome = await act(signal, ...given).then(
      (value) => ({ value }),
      (error) => ({ error }),
    );
    if (signal.aborted) return;
    running.current = null;
    setState(outcome);
  }

  function cancel() {
    running.current?.abort();
    running.current = null;
    setState({ wasCancelled: true });
  }

  return { ...state, run, cancel };
}
