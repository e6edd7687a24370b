// Finds and marks the words of a search. Like the service's search, it ignores case, accents and English endings.

import { html } from "../preact.js";

const ENDINGS = "ies|ied|ing|ed|es|s|e|y";
const STEM = new RegExp(`^([a-z]{3,}?)(?:${ENDINGS})$`);

/** A pattern for each word of the query, to be tried on text in the normal form NFD. */
export function wordPatterns(query) {
  const words =
    query
      .normalize("NFD")
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? query.match(/\S+/g);
  return (words ?? []).map((accented) => {
    const word = accented.replace(/\p{M}/gu, "");
    const stem = STEM.exec(word)?.[1];
    const letters = [...(stem || word)].map((letter) => `\\u{${letter.codePointAt(0).toString(16)}}\\p{M}*`).join("");
    // A word as short as "in" would be found inside too many others.
    const start = /^[a-z]{1,3}$/.test(stem || word) ? "(?<![a-z])" : "";
    return new RegExp(start + letters + (stem ? `(?:${ENDINGS})?\\p{M}*` : ""), "iu");
  });
}

/** One pattern for any word of the query, or null if it has none. */
export function patternOf(query) {
  const sources = wordPatterns(query).map(({ source }) => source);
  return sources.length ? new RegExp(`(${sources.sort((a, b) => b.length - a.length).join("|")})`, "iu") : null;
}

export function marked(text, pattern) {
  const parts = pattern ? text.normalize("NFD").split(pattern) : [];
  if (parts.length < 2) return text;
  return parts.map((part, index) => (index % 2 ? html`<mark>${part.normalize()}</mark>` : part.normalize()));
}
