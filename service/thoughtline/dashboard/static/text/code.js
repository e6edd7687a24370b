// Code to read and to copy.

import { Icon } from "../parts/icon.js";
import { html, useEffect, useMemo, useState } from "../preact.js";
import { Watched, useWatched } from "../watched.js";
import { marked } from "./marks.js";

/** Some grammars take quadratic time, so longer code is shown without colours. */
const LONGEST_HIGHLIGHTED = 10_000;
const ESCAPES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&#x27;": "'" };

/** highlight.js, which is large and is fetched when the first code names its language. */
const highlighter = new Watched(null);

/** The first word of `info` is the language. It is also the caption, unless there is a `label`. */
export function Code({ text, info = "", label, pattern }) {
  const [language] = info.trim().split(/\s/);
  const library = useWatched(highlighter);
  useEffect(() => {
    if (language) import("../vendor/highlight.js").then((module) => highlighter.set(module.default), console.warn);
  }, [language]);
  const content = useMemo(() => {
    const isKnown = library?.getLanguage(language) && text.length <= LONGEST_HIGHLIGHTED;
    return isKnown ? spans(library.highlight(text, { language }).value, pattern) : marked(text, pattern);
  }, [text, language, library, pattern]);

  return html`
    <figure class="code" dir="ltr">
      <figcaption><span>${label ?? info}</span><${Copy} text=${text} label=${label ?? "code"} /></figcaption>
      <pre tabindex="0">${content}</pre>
    </figure>
  `;
}

/** Turns the output of highlight.js, which is only nested spans and escaped text, into elements. */
function spans(markup, pattern) {
  const open = [{ children: [] }];
  for (const [, classes, text] of markup.matchAll(/<span class="([^"]*)">|<\/span>|([^<]+)/g)) {
    if (classes) open.push({ classes, children: [] });
    else if (text) open.at(-1).children.push(marked(unescaped(text), pattern));
    else {
      const span = open.pop();
      open.at(-1).children.push(html`<span class=${span.classes}>${span.children}</span>`);
    }
  }
  return open[0].children;
}

function unescaped(text) {
  return text.replace(/&[#\w]+;/g, (escape) => ESCAPES[escape]);
}

function Copy({ text, label }) {
  const [isCopied, setCopied] = useState(false);

  async function copy({ currentTarget }) {
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else {
      // A page on plain HTTP has no Clipboard API.
      getSelection().selectAllChildren(currentTarget.closest("figure").querySelector("pre"));
      document.execCommand("copy");
    }
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }

  return html`
    <button type="button" class="quiet" aria-label="Copy: ${label}" title="Copy" onClick=${copy}>
      <${Icon} name=${isCopied ? "check" : "copy"} />
    </button>
  `;
}
