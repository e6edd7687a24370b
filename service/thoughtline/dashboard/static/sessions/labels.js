// A session's labels, which people read and write as `key:value`.

export function labelTexts(labels) {
  return Object.entries(labels ?? {}).map((pair) => pair.join(":"));
}

/** `[key, value]`, or null if the text has no colon. A Chinese keyboard writes a wide one. */
export function parseLabel(text) {
  return (
    /^(.+?)[:：](.*)$/s
      .exec(text)
      ?.slice(1)
      .map((part) => part.trim()) ?? null
  );
}

/** The labels of a text that has one on each line. */
export function parseLabels(text) {
  const lines = text.split("\n").filter((line) => line.trim());
  const bad = lines.find((line) => !parseLabel(line));
  if (bad) throw new Error(`The label “${bad.trim()}” has no value. Write it as key:value.`);
  const pairs = lines.map(parseLabel);
  const twice = pairs.find(([key], index) => pairs.findIndex(([other]) => other === key) < index);
  if (twice) throw new Error(`The label “${twice[0]}” is given twice. A key has one value.`);
  return Object.fromEntries(pairs);
}
