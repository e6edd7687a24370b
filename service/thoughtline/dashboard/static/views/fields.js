// A form for a tool's arguments, made from its input schema.

import { html } from "../preact.js";
import { parse } from "../service/json.js";

const LONG_TEXTS = ["thought", "content", "input", "finalConclusion"];
const PLACEHOLDERS = { array: "One item a line, or JSON", object: "JSON" };

export function Fields({ schema: { properties, required = [] } }) {
  return Object.entries(properties).map(([name, schema]) => {
    const isWide = LONG_TEXTS.includes(name) || schema.type in PLACEHOLDERS;
    const choices = schema.type === "boolean" ? ["true", "false"] : schema.enum;
    const keypad = schema.type === "string" ? "text" : "decimal";
    const shared = { name, id: `field-${name}`, "aria-describedby": `about-${name}` };
    return html`
      <div key=${name} class="field ${isWide ? "wide" : ""}">
        <div>
          <label for=${shared.id}>${name}</label>
          <span class="kind">${schema.type}${required.includes(name) && ", required"}</span>
        </div>
        ${
          choices
            ? html`<select ...${shared}>${["", ...choices].map((choice) => html`<option>${choice}</option>`)}</select>`
            : isWide
              ? html`<textarea ...${shared} dir="auto" rows="3" placeholder=${PLACEHOLDERS[schema.type]} />`
              : html`<input ...${shared} dir="auto" autocomplete="off" inputmode=${keypad} />`
        }
        <small id="about-${name}">${schema.description}</small>
      </div>
    `;
  });
}

/** What the form holds. Text that does not fit its type is sent as it is, so that the service says what is wrong. */
export function argumentsOf(form, { properties }) {
  const filled = [...new FormData(form)].filter(([, text]) => text !== "");
  return Object.fromEntries(filled.map(([name, text]) => [name, typed(text, properties[name].type)]));
}

function typed(text, type) {
  if (type === "string") return text;
  try {
    return parse(text);
  } catch {
    return type === "array" ? text.split(/\r?\n/).filter((line) => line.trim()) : text;
  }
}
