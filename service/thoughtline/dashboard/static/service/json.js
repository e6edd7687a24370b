// JSON whose large integers keep every digit. `JSON.parse` alone rounds an id such as 1234567890123456789.

/** An integer that a double cannot hold becomes raw JSON, which `JSON.stringify` writes back unchanged. */
export function parse(text) {
  if (!JSON.rawJSON || !/[:,[]\s*-?\d{16}|^\s*-?\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, { source }) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? JSON.rawJSON(source) : value,
  );
}

export function indented(value) {
  return JSON.stringify(value, null, 2);
}
