// xterm.js, set up to run under the page's content security policy and to fit its place.

import { styleNonce } from "./daemon.js";
import { h } from "./dom.js";
import { Unicode11Addon } from "./vendor/addon-unicode11.mjs";
import { WebLinksAddon } from "./vendor/addon-web-links.mjs";
import { Terminal } from "./vendor/xterm.mjs";

const FONT = {
  family: '"JetBrains Mono", "JetBrains Mono Full", ui-monospace, monospace',
  size: 14,
  least: 9,
};
const SCROLLBAR = 14;
const COLORS = ["Black", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "White"];

// xterm.js makes style elements and style attributes, both of which the policy forbids. The first
// get the page's nonce, and the second go through the object model, which the policy allows.
const createElement = document.createElement.bind(document);
document.createElement = (tag) =>
  Object.assign(createElement(tag), tag === "style" && { nonce: styleNonce });
HTMLSpanElement.prototype.setAttribute = function (name, value) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
};

export function openEmulator(parent, { foreground, background, palette, scrollback }) {
  const theme = { foreground, background, cursor: foreground, selectionBackground: "#5c9dff55" };
  COLORS.forEach((name, index) => {
    theme[name.toLowerCase()] = palette[index];
    theme[`bright${name}`] = palette[index + 8];
  });
  const emulator = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT.family,
    fontSize: FONT.size,
    scrollback: 5 * scrollback,
    theme,
  });
  emulator.loadAddon(new Unicode11Addon());
  emulator.unicode.activeVersion = "11";
  emulator.loadAddon(new WebLinksAddon((_, url) => open(url, "_blank", "noreferrer")));
  emulator.open(parent);
  return emulator;
}

function cell(fontSize) {
  const sample = h("span.sample", {}, "W".repeat(100));
  sample.style.font = `${fontSize}px ${FONT.family}`;
  const { width, height } = document.body.appendChild(sample).getBoundingClientRect();
  sample.remove();
  return { width: width / 100, height: Math.ceil(height) };
}

/** The columns and rows that `place` has room for. */
export function room(place, fontSize = FONT.size) {
  const { width, height } = cell(fontSize);
  return {
    cols: Math.max(Math.floor((place.offsetWidth - SCROLLBAR) / width), 2),
    rows: Math.max(Math.floor(place.offsetHeight / height), 1),
  };
}

/** A watcher may not change the terminal's size, so the text shrinks instead. */
export function scale(emulator, place) {
  let size = FONT.size;
  for (; size > FONT.least; size -= 0.5) {
    const { cols, rows } = room(place, size);
    if (cols >= emulator.cols && rows >= emulator.rows) break;
  }
  emulator.options.fontSize = size;
}
