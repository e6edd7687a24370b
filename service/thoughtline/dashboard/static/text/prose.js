// A user's text, drawn as Markdown or shown as its source.

import { Icon } from "../parts/icon.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { Watched, useWatched } from "../watched.js";
import { markdown } from "./markdown.js";
import { marked } from "./marks.js";

// A text may have 256 KiB, so one past these sizes shows its start until it is asked for. Ordinary thoughts fit whole.
// The `u` flag keeps a character from being cut in two.
const START = /^[^]{0,4000}/u;
const LINES = 100;

const showsSource = new Watched(false);

/** The `owner` of each text that the reader has opened. A text far from the screen is not drawn, and keeps no state. */
const opened = new WeakSet();

/** What `pattern` matches is marked, and is never hidden. `onToggle` is called before the text grows or shrinks. */
export function Prose({ text, owner, pattern, onToggle }) {
  const element = useRef(null);
  const isSource = useWatched(showsSource);
  const [choice, setChoice] = useState(owner && opened.has(owner) ? true : null);
  const start = START.exec(text)[0].split("\n", LINES).join("\n");
  const isLong = start.length < text.trimEnd().length;
  const isOpen = choice ?? Boolean(isLong && pattern?.test(text.slice(start.length).normalize("NFD")));
  const shown = isLong && !isOpen ? `${start}…` : text;
  const content = useMemo(() => (isSource ? marked : markdown)(shown, pattern), [shown, pattern, isSource]);

  useLayoutEffect(() => {
    if (choice === false) element.current.nextElementSibling.scrollIntoView({ block: "nearest" });
  }, [choice]);

  function toggle() {
    onToggle?.();
    if (owner) opened[isOpen ? "delete" : "add"](owner);
    setChoice(!isOpen);
  }

  return html`
    <div ref=${element} class="prose ${isSource ? "source" : ""}">${content}</div>
    ${
      isLong &&
      html`<button class="link" aria-expanded=${isOpen} onClick=${toggle}>Show ${isOpen ? "less" : "all"}</button>`
    }
  `;
}

export function SourceSwitch() {
  const isSource = useWatched(showsSource);
  return html`
    <button type="button" class="quiet" aria-pressed=${isSource} onClick=${() => showsSource.set(!isSource)}>
      <${Icon} name="source" /><span class="label">Source</span>
    </button>
  `;
}
