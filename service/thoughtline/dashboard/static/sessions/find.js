// A search within the open session. It reaches the steps that are not drawn, which the browser's own find cannot.

import { DRAWN_WHOLE } from "../graph/timeline.js";
import { Icon } from "../parts/icon.js";
import { SearchBox } from "../parts/inputs.js";
import { counted } from "../parts/words.js";
import { html, useEffect, useMemo, useRef } from "../preact.js";
import { refine, route } from "../route.js";
import { wordPatterns } from "../text/marks.js";

/** `step` is the one that the address names. */
export function Find({ graph, words, step }) {
  const input = useRef(null);
  const hits = useMemo(() => stepsWith(graph, words), [graph, graph.steps.length, words]);

  // A second Ctrl+F, from within the box, opens the browser's own find.
  useEffect(() => {
    function focusOnFind(event) {
      const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
      if (!isFind || graph.steps.length <= DRAWN_WHOLE || event.target === input.current) return;
      event.preventDefault();
      input.current.select();
      input.current.focus();
    }
    addEventListener("keydown", focusOnFind);
    return () => removeEventListener("keydown", focusOnFind);
  }, [graph]);

  function onInput({ target: { value } }) {
    // With no `find` in the address, the words of the list's search would come back. A space holds its place.
    const nothing = route.value.filters.has("q") ? " " : "";
    refine({ find: value || nothing, step: stepsWith(graph, value)[0] });
  }

  const next = () => refine({ step: hits.find((hit) => hit > step) ?? hits[0] });
  const previous = () => refine({ step: hits.findLast((hit) => hit < step) ?? hits.at(-1) });
  const onKeyDown = ({ key, shiftKey, isComposing }) =>
    key === "Enter" && !isComposing && (shiftKey ? previous : next)();
  const position = hits.includes(step) ? `${hits.indexOf(step) + 1} of ` : "";

  return html`
    <div class="find">
      <${SearchBox}
        label="Find in this session"
        inputRef=${input}
        value=${words.trimStart()}
        onInput=${onInput}
        onKeyDown=${onKeyDown}
      />
      <span class="note" role="status">${words.trim() && position + counted(hits.length, "step")}</span>
      ${
        hits.length > 0 &&
        html`
        <button class="quiet" aria-label="Previous match" onClick=${previous}><${Icon} name="up" /></button>
        <button class="quiet" aria-label="Next match" onClick=${next}><${Icon} name="down" /></button>
      `
      }
    </div>
  `;
}

/** The steps that hold all the words. If there are none, the list's search may have found the words in several. */
function stepsWith({ steps }, words) {
  const patterns = wordPatterns(words);
  if (!patterns.length) return [];
  const texts = steps.map(({ thought }) => thought.normalize("NFD"));
  const where = (holds) => texts.flatMap((text, index) => (holds((pattern) => pattern.test(text)) ? [index + 1] : []));
  const withAll = where((isThere) => patterns.every(isThere));
  return withAll.length ? withAll : where((isThere) => patterns.some(isThere));
}
