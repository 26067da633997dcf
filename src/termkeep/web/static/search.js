// Finding text in a terminal's screen and scrollback.

import { fill, h, iconButton } from "./dom.js";
import { SearchAddon } from "./vendor/addon-search.mjs";

const decorations = {
  matchBackground: "#5a4a12",
  matchOverviewRuler: "#d7b53a",
  activeMatchBackground: "#a8620a",
  activeMatchColorOverviewRuler: "#ffe866",
};

export class Search {
  #addon = new SearchAddon();
  #count = h("output");
  #input = h("input", {
    placeholder: "Find",
    ariaLabel: "Find",
    oninput: () => this.#find("findPrevious", true),
    onkeydown: (event) => {
      if (event.key === "Enter") this.#find(event.shiftKey ? "findNext" : "findPrevious");
    },
  });
  element = h(
    "div.search",
    { hidden: true, role: "search", onkeydown: (event) => this.#hideOnEscape(event) },
    this.#input,
    this.#count,
    iconButton("Earlier match", () => this.#find("findPrevious"), "up"),
    iconButton("Later match", () => this.#find("findNext"), "down"),
    iconButton("Close the search", () => this.#hide(), "close"),
  );

  attach(emulator) {
    this.emulator = emulator;
    emulator.loadAddon(this.#addon);
    this.#addon.onDidChangeResults(({ resultIndex, resultCount }) =>
      fill(this.#count, resultCount ? `${resultIndex + 1} of ${resultCount}` : "No match"),
    );
  }

  show() {
    this.element.hidden = false;
    this.#input.select();
    this.#input.focus();
  }

  #hideOnEscape(event) {
    if (event.key === "Escape") this.#hide();
  }

  #hide() {
    this.element.hidden = true;
    this.#addon.clearDecorations();
    this.emulator.clearSelection();
    this.emulator.focus();
  }

  #find(direction, incremental = false) {
    this.#addon[direction](this.#input.value, { decorations, incremental });
  }
}
