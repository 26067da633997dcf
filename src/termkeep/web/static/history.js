// A terminal's commands: who ran each, and how it ended.

import { call } from "./daemon.js";
import { fill, h } from "./dom.js";
import { clock, duration, exitCode, printable } from "./facts.js";

const MOST = 300;
const LONGEST = 500;
const PAUSE = 300;

export class History {
  #list = h("ol");
  #wanted;
  #shown;
  #loading = false;
  element = h("aside.history", { ariaLabel: "History" }, h("h2", {}, "History"), this.#list);

  async update({ id, latest, state, exit_code }) {
    this.#wanted = JSON.stringify([latest, state, exit_code]);
    if (this.#loading) return;
    this.#loading = true;
    try {
      while (this.#shown !== this.#wanted && this.element.checkVisibility()) {
        const version = this.#wanted;
        const { commands } = await call("history", { terminal: id });
        const rows = commands.slice(-MOST).reverse().map(row);
        fill(this.#list, rows.length ? rows : h("li.none", {}, "No shell commands."));
        this.#shown = version;
        await new Promise((resolve) => setTimeout(resolve, PAUSE));
      }
    } catch {
      // The daemon is away. Its return brings another update.
    }
    this.#loading = false;
  }
}

function row({ text, who, where, exit_code, start, duration: took }) {
  const seconds = took < 10 ? `${took?.toFixed(1)}s` : duration(took);
  return h(
    "li",
    {},
    h("code", {}, printable(text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text)),
    h(
      "p",
      {},
      who === "person" ? h("span.tag.person", {}, who) : h("span.tag", {}, `agent · ${who}`),
      where && h("span.tag", {}, printable(where)),
      took === null ? h("span.badge.running", {}, "running") : exitCode(exit_code),
      took >= 0.1 && h("span", {}, seconds),
      clock(start, " ago"),
    ),
  );
}
