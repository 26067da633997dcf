// One terminal, live: its screen, and the person's keys on their way to it.

import { Channel } from "./daemon.js";
import { copy, h, reporting } from "./dom.js";
import { openEmulator, room, scale } from "./emulator.js";

const ESC = "\x1b";
const HELD = "held";
const PIECE = /.{1,65536}/gsu;

export class Viewer extends EventTarget {
  status = null;
  online = false;
  element = h("div.place");
  #connection = 0;
  #control = false;
  #resizing;

  constructor(id) {
    super();
    this.id = id;
  }

  get holding() {
    return this.status?.keyboard === "you";
  }

  /** Once `element` is in the page. */
  open(look) {
    this.emulator = openEmulator(this.element, look);
    this.emulator.options.disableStdin = true;
    this.emulator.onData((data) => this.#typed(data));
    this.emulator.onBinary((data) => this.#typed(data.replace(/[\x80-\xff]/g, escapeByte)));
    this.emulator.attachCustomKeyEventHandler((event) => this.#forTerminal(event));
    // On a full screen the wheel would press arrow keys, and so take over.
    this.emulator.attachCustomWheelEventHandler(
      () => this.holding || this.emulator.buffer.active.type === "normal",
    );
    this.channel = new Channel(`/ui/view/${this.id}`, {
      opened: () => this.#opened(),
      frame: (frame) => (frame.type === "screen" ? this.#newScreen(frame) : this.#told(frame)),
      output: (data) => this.#draw(data),
      dropped: () => {
        this.online = false;
        this.dispatchEvent(new Event("change"));
      },
    });
    this.observer = new ResizeObserver(() => {
      scale(this.emulator, this.element);
      clearTimeout(this.#resizing);
      this.#resizing = setTimeout(() => this.#sendSize(), 60);
    });
    this.observer.observe(this.element, { box: "border-box" });
  }

  close() {
    if (this.holding) this.release();
    sessionStorage.removeItem(HELD);
    this.channel.close();
    this.observer.disconnect();
    this.emulator.dispose();
  }

  take() {
    this.#sendSize();
    this.channel.send({ type: "take" });
    this.emulator.focus();
  }

  release() {
    this.channel.send({ type: "release" });
  }

  /** For keyboards that lack the key: `letter` is that of an arrow's sequence. */
  arrow(letter) {
    this.type(`${ESC}${this.emulator.modes.applicationCursorKeysMode ? "O" : "["}${letter}`);
  }

  controlNext() {
    this.#control = true;
  }

  type(text) {
    for (const data of text.match(PIECE) ?? []) this.channel.send({ type: "input", data });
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
    // After a reload or a restart of the daemon, whoever had the keyboard still has it.
    if (sessionStorage.getItem(HELD) === this.id) this.channel.send({ type: "take", again: true });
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
    this.status = status;
    this.online = true;
    this.emulator.options.disableStdin = !(status.writable && status.live);
    if (this.holding) sessionStorage.setItem(HELD, this.id);
    else sessionStorage.removeItem(HELD);
    if (status.removed) this.channel.close();
    this.dispatchEvent(new Event("change"));
  }

  #typed(data) {
    const mouse = data.startsWith(`${ESC}[<`) || data.startsWith(`${ESC}[M`);
    if (mouse && !this.holding) return;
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
        if (this.holding) this.release();
        this.dispatchEvent(new Event("leave"));
      };
    } else if (key === "f" && (metaKey || (ctrlKey && (shiftKey || !this.holding)))) {
      action = () => this.dispatchEvent(new Event("search"));
    } else if (key === "c" && ctrlKey && (shiftKey || this.emulator.hasSelection())) {
      action = () => this.copy().then(() => this.emulator.clearSelection());
    } else {
      // A watcher can still move the focus, reload and zoom.
      const browsers = ["tab", "f5"].includes(key) || (ctrlKey && "rlv+-=0".includes(key));
      return this.holding || !browsers;
    }
    event.preventDefault();
    if (event.type === "keydown") reporting(action)();
    return false;
  }
}

/** As Python reads a byte that is not UTF-8. */
const escapeByte = (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0));
