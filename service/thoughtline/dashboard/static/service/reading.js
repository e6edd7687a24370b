// How a component reads from the service, and acts on it.

import { useEffect, useRef, useState } from "../preact.js";

const PAUSE_MS = 500;
const RETRY_MS = 2000;

/**
 * Runs `read(signal)` when `inputs` change and on each `refresh()`, and keeps the last `value` meanwhile.
 * Refreshes are merged and spaced out, so a flood of events costs no more than a trickle.
 */
export function useReading(read, inputs, pauseMs = PAUSE_MS) {
  const [state, setState] = useState({});
  const refresh = useRef(null);

  useEffect(() => {
    const reading = new AbortController();
    const { signal } = reading;
    let isBusy = false;
    let isWanted = false;

    async function run() {
      isWanted = true;
      if (isBusy) return;
      isBusy = true;
      while (isWanted && !signal.aborted) {
        isWanted = false;
        const started = performance.now();
        const outcome = await read(signal).then(
          (value) => ({ value, error: null }),
          (error) => ({ error }),
        );
        if (signal.aborted) return;
        setState((before) => ({ ...before, ...outcome }));
        isWanted ||= outcome.error?.willPass;
        const pause = outcome.error ? RETRY_MS : Math.max(pauseMs, 3 * (performance.now() - started));
        await new Promise((resume) => setTimeout(resume, pause));
      }
      isBusy = false;
    }

    (refresh.current = run)();
    return () => reading.abort();
  }, inputs);

  return { ...state, refresh: () => refresh.current() };
}

/** Something that the user sets off with `run`, and how it last went. */
export function useAction(act) {
  const [state, setState] = useState({});

  async function run(...given) {
    setState(({ value }) => ({ value, isBusy: true }));
    try {
      setState({ value: await act(...given) });
    } catch (error) {
      setState({ error });
    }
  }

  return { ...state, run, clear: () => setState({}) };
}
