// The tenant's feed. The views take its events only as a sign to read again, so none of them can drift from the store.
//
// Over HTTP/1.1 a browser has six connections to a host, for all its windows. So the visible windows elect a leader,
// which holds the only stream and passes on what it hears. The one that has led longest wins. The election uses
// messages alone, since a page on plain HTTP has no Web Locks, and a frozen window would keep its lock.

import { Watched } from "../watched.js";
import { credentials } from "./credentials.js";
import { follow } from "./stream.js";

const HEARTBEAT_MS = 1000;
const TAKEOVER_MS = 3000;
const CONNECTING = { state: "connecting" };

/** `state` is "connecting", "live" or "lost". A lost connection has a `message` if the service gave one. */
export const connection = new Watched(CONNECTING);

/** The latest batch. After the service's "reset", and the page's own "connected", anything may have changed. */
export const events = new Watched([]);

/** Takes part in the feed whenever this window is visible. Returns the function that ends that. */
export function connect() {
  let member = null;

  function setPresent(isPresent) {
    member?.leave();
    member = isPresent ? new Member() : null;
  }

  const onVisibility = () => setPresent(!document.hidden);
  addEventListener("visibilitychange", onVisibility);
  onVisibility();
  return () => {
    removeEventListener("visibilitychange", onVisibility);
    setPresent(false);
  };
}

/** A window in the election. Each message has its leader's `since`, which is when that window began to lead. */
class Member {
  #windows = new BroadcastChannel(`thoughtline.feed:${location.pathname}:${credentials.value?.id}`);
  #leaderSince = null;
  /** Set while this window leads. */
  #term = null;
  #takeover;

  constructor() {
    this.#windows.onmessage = ({ data }) => this.#hear(data);
    this.#lead();
  }

  leave() {
    if (this.#term) this.#windows.postMessage({ since: this.#term.since, isLeaving: true });
    this.#stepDown();
    this.#windows.close();
    connection.set(CONNECTING);
  }

  #lead() {
    this.#stepDown();
    this.#term = {
      since: Date.now() + Math.random(),
      status: CONNECTING,
      stream: new AbortController(),
      heartbeat: setInterval(() => this.#tell(), HEARTBEAT_MS),
    };
    this.#tell();
    follow("api/mcp/sse", this.#term.stream.signal, (report) => this.#tell(report));
  }

  #stepDown() {
    clearTimeout(this.#takeover);
    clearInterval(this.#term?.heartbeat);
    this.#term?.stream.abort();
    this.#term = null;
  }

  #tell({ events, ...status } = this.#term.status) {
    this.#term.status = status;
    const news = { ...status, events, since: this.#term.since };
    this.#windows.postMessage(news);
    this.#take(news);
  }

  #hear(news) {
    if (news.isLeaving) {
      if (news.since === this.#leaderSince) this.#lead();
    } else if (news.since <= this.#leaderSince) {
      this.#stepDown();
      this.#takeover = setTimeout(() => this.#lead(), TAKEOVER_MS);
      this.#take(news);
    } else if (this.#term) {
      this.#tell(); // The newcomer steps down when it hears this.
    }
  }

  #take({ since, state, message, events: batch }) {
    const before = connection.value;
    const mayHaveMissed = since !== this.#leaderSince || before.state !== "live";
    this.#leaderSince = since;
    if (state === "live" && mayHaveMissed) events.set([{ event: "connected" }]);
    if (batch?.length) events.set(batch);
    if (state !== before.state || message !== before.message) connection.set({ state, message });
  }
}
