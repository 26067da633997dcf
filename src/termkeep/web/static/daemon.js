// Talking to the daemon. The key is in the origin's own storage, never in a cookie: browsers hand
// cookies to every port of a host.

const page = document.querySelector('meta[name="termkeep"]');
const given = { ...page.dataset };
delete page.dataset.key;

export const styleNonce = page.nonce;

// A handoff's key is for this tab only, and a shared link carries its own each time.
if (given.kind === "browser") {
  localStorage.setItem("key", given.key);
  sessionStorage.removeItem("key");
} else if (given.kind === "handoff") {
  sessionStorage.setItem("key", given.key);
}
const key = () =>
  given.kind === "share"
    ? given.key
    : (sessionStorage.getItem("key") ?? localStorage.getItem("key"));

export const events = new EventTarget();

async function request(path, body) {
  const headers = { authorization: `Bearer ${key()}` };
  const response = await fetch(path, { headers, ...(body && { method: "POST", body }) });
  if (response.ok) return response;
  if (response.status === 401) events.dispatchEvent(new Event("refused"));
  const { error } = await response.json();
  throw Object.assign(new Error(`${error.message} ${error.hint}`), { code: error.code });
}

/** What this page's key opens, and how terminals look. */
export async function grant() {
  return (await request("/ui/grant")).json();
}

export function post(operation, args, folder) {
  const query = folder ? `?${new URLSearchParams({ folder })}` : "";
  return request(`/ui/call/${operation}${query}`, JSON.stringify(args));
}

export async function call(operation, args, folder) {
  return (await post(operation, args, folder)).json();
}

/** A WebSocket that comes back by itself, until it is closed or its key is refused. */
export class Channel {
  #socket;
  #timer;
  #closed = false;
  #failures = 0;

  constructor(path, { opened, frame, output, dropped }) {
    this.url = new URL(path, location.href.replace(/^http/, "ws"));
    this.handlers = { opened, frame, output, dropped };
    this.#connect();
  }

  send(frame) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(frame));
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#socket.close();
  }

  #connect() {
    const { opened, frame, output, dropped } = this.handlers;
    this.#socket = new WebSocket(this.url, ["termkeep", `key.${key()}`]);
    this.#socket.binaryType = "arraybuffer";
    this.#socket.onopen = () => {
      this.#failures = 0;
      opened?.();
    };
    this.#socket.onmessage = ({ data }) =>
      typeof data === "string" ? frame(JSON.parse(data)) : output(new Uint8Array(data));
    this.#socket.onclose = () => {
      if (this.#closed) return;
      dropped();
      this.#retry();
    };
  }

  #retry() {
    const pause = Math.min(100 * 1.5 ** this.#failures++, 3000);
    this.#timer = setTimeout(async () => {
      try {
        // A WebSocket that fails does not say why.
        await grant();
        if (!this.#closed) this.#connect();
      } catch (error) {
        if (!this.#closed && error.code !== "unauthorized") this.#retry();
      }
    }, pause);
  }
}
