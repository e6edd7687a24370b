// Preact with htm's templates. A value in a template only ever becomes text or an attribute, never markup.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export { h, render } from "./vendor/preact.js";
export { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "./vendor/hooks.js";

export const html = htm.bind(h);
