// Parses a thought's Markdown. Models also write code, sums and Chinese without thinking of Markdown, so this departs
// from CommonMark wherever CommonMark would lose or misread such text.

import markdownIt from "../vendor/markdown-it.js";

const START = /^[^]{0,400}/u;
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3000-\u303f\uff00-\uffef]/u;
/** Marks that belong to the text: `__init__`, `2*3*4`, `x**2`, and the stars of a path. */
const LITERAL = /^.__|^[\w)]\*[\w(]|^[\w)]\*\*\d|^\/\*|\*\/$/s;

// Raw HTML is off by default. With these off too, `[name]: value` and `&amp;` stay as written, a rule under a line
// makes no heading, and a paragraph keeps its line breaks and indentation.
const parser = markdownIt({ linkify: true }).disable(["reference", "entity", "lheading", "newline"]);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
parser.normalizeLinkText = (url) => url;

// Any other backslash is more likely a part of a path, a pattern or a shell command than an escape.
parser.inline.ruler.before("escape", "backslash", (state, isSilent) => {
  if (!/^\\[^*_`]/.test(state.src.slice(state.pos, state.pos + 2))) return false;
  if (!isSilent) state.pending += "\\";
  state.pos++;
  return true;
});

parser.inline.State = class extends parser.inline.State {
  scanDelims(start, canSplitWord) {
    const run = super.scanDelims(start, canSplitWord);
    const marks = this.src.slice(start, start + run.length);
    const [before, after] = [this.src[start - 1] ?? " ", this.src[start + run.length] ?? " "];
    if (LITERAL.test(before + marks + after)) return { ...run, can_open: false, can_close: false };
    // CommonMark wants a space after `**注意：**`, and Chinese has none.
    if (marks === "**" && CJK.test(before + after)) {
      return { ...run, can_open: /\S/.test(after), can_close: /\S/.test(before) };
    }
    return run;
  }
};

/** A tree of `{token, children}`. */
export function parse(text) {
  return nest(parser.parse(text, {}));
}

/** The start of the text on one line, without its marks. */
export function plain(text) {
  const words = ({ token, children }) =>
    (children.length ? children.map(words).join("") : token.content) + (token.block ? " " : "");
  return parse(START.exec(text)[0]).map(words).join("").replace(/\s+/g, " ").trim();
}

function nest(tokens) {
  const open = [{ children: [] }];
  for (const token of tokens) {
    if (token.nesting < 0) open.pop();
    else {
      const node = { token, children: token.children ? nest(token.children) : [] };
      open.at(-1).children.push(node);
      if (token.nesting > 0) open.push(node);
    }
  }
  return open[0].children;
}
