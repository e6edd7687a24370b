// Draws Markdown as elements. No HTML is ever made or parsed, and nothing is fetched.

import { h, html } from "../preact.js";
import { Code } from "./code.js";
import { marked } from "./marks.js";
import { parse } from "./parser.js";

const WORD = /\p{L}+/gu;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;

/** What `pattern` matches is marked. */
export function markdown(text, pattern) {
  const draw = (node) => element(node, node.children.map(draw), pattern);
  return parse(text).map(draw);
}

function element(node, children, pattern) {
  const { token } = node;
  switch (token.type) {
    case "inline":
      return children;
    case "text":
    case "text_special":
      return marked(token.content, pattern);
    case "code_inline":
      return html`<code dir="ltr">${marked(token.content, pattern)}</code>`;
    case "fence":
    case "code_block":
      return html`<${Code} text=${token.content.replace(/\n$/, "")} info=${token.info} pattern=${pattern} />`;
    case "link_open":
      return link(token.attrGet("href"), children);
    case "image":
      return link(token.attrGet("src"), ["Image: ", children]);
    case "heading_open":
      // The page's title is the only first-level heading, and a thought's own levels often skip.
      return html`<h2 class=${token.tag} dir=${direction(node)}>${children}</h2>`;
    case "list_item_open":
      return html`<li dir=${direction(node)} value=${token.info || undefined}>${children}</li>`;
    case "table_open":
      return html`<div class="table" dir=${direction(node)} tabindex="0"><table>${children}</table></div>`;
    case "th_open":
    case "td_open":
      return cell(node, children);
    case "paragraph_open":
    case "blockquote_open":
      return h(token.tag, { dir: direction(node) }, children);
    default:
      return h(token.tag, null, children);
  }
}

function link(href, children) {
  return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${children}</a>`;
}

function cell(node, children) {
  const isEmpty = !node.children[0].token.content;
  const align = node.token.attrGet("style")?.replace("text-align:", "");
  return h(isEmpty ? "td" : node.token.tag, { class: align }, html`<bdi dir=${direction(node)}>${children}</bdi>`);
}

/** The direction of most of its words. A browser goes by the first letter, which may begin a Latin name in Arabic. */
function direction(node) {
  const prose = proseOf(node);
  if (!RIGHT_TO_LEFT.test(prose)) return "ltr";
  const words = prose.match(WORD) ?? [];
  return 2 * words.filter((word) => RIGHT_TO_LEFT.test(word)).length >= words.length ? "rtl" : "ltr";
}

function proseOf({ token, children }) {
  return token.type === "text" ? token.content : children.map(proseOf).join(" ");
}
