// One terminal, live: its screen, and the person's keys on their way to it.

import { Channel, person } from "./daemon.js";
import { copy, h, reporting } from "./dom.js";
import { openEmulator, room, scale } from "./emulator.js";
import { Scroller } from "./scroller.js";

const ESC = "\x1b";
const PAGES = { PageUp: -1, PageDown: 1 };
const PIECE = /.{1,65536}/gsu;

export class Viewer extends EventTarget {
  status = null;
  online = false;
  gone = false;
  element = h("div.place");
  #connection = 0;
  #control = false;
  #resizing;
  #taking = false; // the keyboard has been taken, and the daemon has yet to say so
  #early; // keys for a terminal that the person has just made, until it is connected

  constructor(id, justMade) {
    super();
    this.id = id;
    this.#early = justMade ? "" : null;
  }

  get holding() {
    return this.status?.keyboard === "you";
  }

  /** Keys follow each other faster than the daemon answers the one that took the keyboard. */
  get #typing() {
    return this.holding || this.#taking;
  }

  /** Once `element` is in the page. */
  open(look) {
    this.emulator = openEmulator(this.element, look);
    this.scroller = new Scroller(this.emulator, this.element);
    this.emulator.options.disableStdin = this.#early === null;
    this.emulator.onData((data) => this.#typed(data));
    this.emulator.onBinary((data) => this.#typed(data.replace(/[\x80-\xff]/g, escapeByte)));
    this.emulator.attachCustomKeyEventHandler((event) => this.#forTerminal(event));
    // On a full screen the wheel would press arrow keys, and so take over.
    this.emulator.attachCustomWheelEventHandler(
      () => this.#typing || this.emulator.buffer.active.type === "normal",
    );
    this.channel = new Channel(`/ui/view/${encodeURIComponent(this.id)}?person=${person}`, {
      opened: () => this.#opened(),
      frame: (frame) => (frame.type === "screen" ? this.#newScreen(frame) : this.#told(frame)),
      output: (data) => this.#draw(data),
      dropped: () => {
        this.#taking = false;
        this.#changed({ online: false });
      },
    });
    this.observer = new ResizeObserver(() => {
      scale(this.emulator, this.element);
      this.scroller.follow();
      clearTimeout(this.#resizing);
      this.#resizing = setTimeout(() => this.#sendSize(), 60);
    });
    this.observer.observe(this.element, { box: "border-box" });
  }

  close() {
    this.#letGo();
    clearTimeout(this.#resizing);
    this.channel.close();
    this.observer.disconnect();
    this.emulator.dispose();
  }

  /** The terminal is no more. */
  vanish() {
    this.channel.close();
    this.#changed({ online: false, gone: true });
  }

  take() {
    this.#sendSize();
    this.channel.send({ type: "take" });
    this.#noteTaking();
    this.scroller.toEnd();
    this.emulator.focus();
  }

  /** The daemon is told which request the person saw, as another may have taken its place. */
  release() {
    this.channel.send({ type: "release", request: this.status.handoff });
    this.#taking = false;
  }

  #letGo() {
    if (this.#taking || this.status?.shares_keyboard) this.release();
  }

  #noteTaking() {
    this.#taking = this.online && canTake(this.status);
  }

  /** For keyboards that lack the key: `letter` is that of an arrow's sequence. */
  arrow(letter) {
    this.type(`${ESC}${this.emulator.modes.applicationCursorKeysMode ? "O" : "["}${letter}`);
  }

  controlNext() {
    this.#control = true;
  }

  type(text) {
    this.scroller.toEnd();
    for (const data of text.match(PIECE) ?? []) this.channel.send({ type: "input", data });
    this.#noteTaking();
  }

  /** The selection, or with none everything. */
  copy() {
    const { emulator } = this;
    const selected = emulator.hasSelection();
    if (!selected) emulator.selectAll();
    const text = emulator.getSelection();
    if (!selected) emulator.clearSelection();
    return copy(selected ? text : text.trimEnd());
  }

  #opened() {
    this.#connection++;
    this.#sendSize();
    // After a reload or a dropped link, whoever had the keyboard may still have it.
    this.channel.send({ type: "take", again: true });
  }

  #sendSize() {
    this.channel.send({ type: "size", ...room(this.element) });
  }

  #newScreen({ cols, rows }) {
    // In the stream, so that it comes after the output that is still waiting to be drawn.
    this.emulator.write(`\x18${ESC}c`, () => {
      this.emulator.resize(cols, rows);
      scale(this.emulator, this.element);
    });
  }

  #draw(data) {
    const connection = this.#connection;
    this.emulator.write(data, () => {
      if (connection === this.#connection) this.channel.send({ type: "ack", bytes: data.length });
    });
  }

  #told(status) {
    this.emulator.options.disableStdin = !(status.writable && status.live);
    if (this.#early) this.type(this.#early);
    this.#early = null;
    this.#taking &&= canTake(status);
    this.#changed({ status, online: true });
    if (status.removed) this.vanish();
  }

  #changed(state) {
    Object.assign(this, state);
    this.dispatchEvent(new Event("change"));
  }

  #typed(data) {
    const mouse = data.startsWith(`${ESC}[<`) || data.startsWith(`${ESC}[M`);
    if (mouse && !this.#typing) return;
    if (this.#early !== null) {
      this.#early += data;
      return;
    }
    const control = this.#control && /^[@-z]$/.test(data);
    this.#control = false;
    this.type(control ? String.fromCharCode(data.charCodeAt(0) & 0x1f) : data);
  }

  /** False for the few keys that are the page's. */
  #forTerminal(event) {
    const { ctrlKey, metaKey, shiftKey } = event;
    const key = event.key.toLowerCase();
    let action;
    if (ctrlKey && key === "]") {
      action = () => {
        this.#letGo();
        this.dispatchEvent(new Event("leave"));
      };
    } else if (key === "f" && (metaKey || (ctrlKey && (shiftKey || !this.#typing)))) {
      action = () => this.dispatchEvent(new Event("search"));
    } else if (key === "c" && ctrlKey && (shiftKey || this.emulator.hasSelection())) {
      action = () => this.copy().then(() => this.emulator.clearSelection());
    } else if (event.key in PAGES && !ctrlKey && (shiftKey || !this.#typing)) {
      action = () => this.scroller.byPages(PAGES[event.key]);
    } else {
      return this.#typing || takesOver(event);
    }
    event.preventDefault();
    if (event.type === "keydown") reporting(action)();
    return false;
  }
}

function canTake({ writable, live, lapse, shares_keyboard }) {
  return writable && live && !lapse && !shares_keyboard;
}

/** Whether a watcher means this key for the program. All others are the browser's. */
function takesOver(event) {
  const { key, ctrlKey, altKey, metaKey, repeat } = event;
  if (repeat || metaKey) return false;
  if (event.getModifierState("AltGraph")) return true;
  if (ctrlKey || altKey) return !altKey && key === "c";
  // Phones and input methods name no key.
  return /^(.|Enter|Backspace|Arrow.*|Dead|Process|Unidentified)$/u.test(key);
}

/** As Python reads a byte that is not UTF-8. */
const escapeByte = (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0));
