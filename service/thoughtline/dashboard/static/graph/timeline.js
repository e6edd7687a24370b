// The scrolling graph. It is cut into blocks, and a block far from the screen is only an empty box of its height.

import { Icon } from "../parts/icon.js";
import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { geometry } from "./rail.js";
import { Step } from "./step.js";

const BLOCK_STEPS = 10;
/** A session of up to this many steps is drawn whole, so that the browser's own find reaches all of it. */
export const DRAWN_WHOLE = 50;
/** In such a session, the steps on the screen are drawn first, and the rest after this delay. */
const SETTLE_MS = 300;
const GUESSED_STEP_PX = 200;
const NEAR_PX = 1200;
const END_PX = 40;

/** While it is scrolled to its end, it stays there as thoughts arrive. An active session opens at its end. */
export function Timeline({ session, graph, target, pattern, isActive }) {
  const scroller = useRef(null);
  const following = useFollowing(scroller, isActive && !target, target);
  const [width, setWidth] = useState(innerWidth);
  const [isSettled, setSettled] = useState(false);
  useLayoutEffect(() => void setTimeout(setSettled, SETTLE_MS, true), []);
  const isWhole = isSettled && graph.steps.length <= DRAWN_WHOLE;

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      setWidth(scroller.current.clientWidth);
      following.keepUp();
    });
    for (const element of [scroller.current, scroller.current.firstChild]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  // The browser would scroll to where the end is guessed to be, and the steps drawn on the way would move it.
  function onKeyDown(event) {
    if (event.key !== "End" && event.key !== "Home") return;
    event.preventDefault();
    following.set(event.key === "End");
    scroller.current.scrollTop = event.key === "End" ? scroller.current.scrollHeight : 0;
  }

  const shape = geometry(graph.lanes, width);
  const shared = { session, graph, target, pattern, geometry: shape, onToggle: () => following.set(false) };
  const blocks = [];
  for (let first = 1; first <= graph.steps.length; first += BLOCK_STEPS) {
    blocks.push(html`<${Block} key=${first} ...${shared} first=${first} isWhole=${isWhole} />`);
  }
  return html`
    <div class="timeline">
      <section
        ref=${scroller}
        class="scroller ${following.isOn ? "following" : ""}"
        aria-label="Thoughts"
        tabindex="0"
        onScroll=${following.onScroll}
        onKeyDown=${onKeyDown}
      >
        <div class="steps" style=${{ "--rail": `${shape.width}px` }}>
          ${blocks}
          ${isActive && html`<p class="waiting">Waiting for the next thought</p>`}
        </div>
      </section>
      ${
        isActive &&
        !following.isOn &&
        html`<button class="latest" onClick=${() => following.set(true)}><${Icon} name="down" />Follow</button>`
      }
    </div>
  `;
}

/** When `target` changes, the view stops following new thoughts. */
function useFollowing(scroller, atFirst, target) {
  const [isOn, setOn] = useState(atFirst);
  // Scrolling and resizing cannot wait for the next render.
  const now = useRef({ isOn, top: 0 }).current;

  function set(value) {
    setOn((now.isOn = value));
  }

  function keepUp() {
    if (!now.isOn) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    now.top = scroller.current.scrollTop;
  }

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current;
    const rest = scrollHeight - clientHeight - scrollTop;
    if (scrollTop < now.top && rest > 1) set(false);
    else if (scrollTop > now.top && rest < END_PX) set(true);
    now.top = scrollTop;
  }

  // The order matters, or the page would scroll back to the end from the step that it has just revealed.
  useLayoutEffect(() => {
    if (target) set(false);
  }, [target]);
  useLayoutEffect(keepUp);
  return { isOn, set, keepUp, onScroll };
}

function Block({ first, target, isWhole, ...shared }) {
  const element = useRef(null);
  const { steps, arrows } = shared.graph;
  const last = Math.min(first + BLOCK_STEPS - 1, steps.length);
  const [isNear, setNear] = useState(false);
  const stepHeight = useRef(GUESSED_STEP_PX);

  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        const { isIntersecting, boundingClientRect: box, target: block } = entries.at(-1);
        if (box.height && block.childElementCount) stepHeight.current = box.height / block.childElementCount;
        setNear(isIntersecting);
      },
      { root: element.current.closest(".scroller"), rootMargin: `${NEAR_PX}px 0px` },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  // The blocks around the step in the address are always there, so that scrolling to it lands where it will stay.
  const isWanted = target && target.step >= first - BLOCK_STEPS && target.step <= last + BLOCK_STEPS;
  if (!isNear && !isWanted && !isWhole && last < steps.length) {
    return html`<div ref=${element} style=${{ height: `${(last - first + 1) * stepHeight.current}px` }} />`;
  }
  const crossing = arrows.filter(({ top, bottom }) => top <= last && bottom >= first);
  return html`
    <div ref=${element}>
      ${steps.slice(first - 1, last).map((step) => {
        const own = target?.step === step.step ? target : null;
        return html`<${Step} key=${step.step} ...${shared} step=${step} arrows=${crossing} target=${own} />`;
      })}
    </div>
  `;
}
