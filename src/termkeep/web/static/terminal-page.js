// One terminal's page. A link to just that terminal has no `fleet`, and gets the screen alone.

import { actionMenu } from "./actions.js";
import { share } from "./dialogs.js";
import { button, h, icon, iconButton, refresh } from "./dom.js";
import { badge, commandOf, folderName, ports, printable, shortPath, stateOf } from "./facts.js";
import { History } from "./history.js";
import { Search } from "./search.js";
import { Viewer } from "./viewer.js";

const ARROWS = { "←": "D", "↓": "B", "↑": "A", "→": "C" };

export class TerminalPage {
  #rail = h("nav.rail", { ariaLabel: "Terminals" });
  #heading = h("div.heading");
  #keyboard = h("div.keyboard", { role: "status" });
  #stage = h("div.stage");
  #search = new Search();
  #history = new History();

  constructor(id, look, fleet) {
    Object.assign(this, { id, look, fleet, viewer: new Viewer(id) });
    const { viewer } = this;
    const current = () => fleet.find(id);
    const find = iconButton("Search", () => this.#search.show(), "search");
    const owner = fleet && [
      iconButton("Share", () => share(current()), "share"),
      iconButton("History", () => this.#toggleHistory(), "history"),
      ...actionMenu(current),
    ];
    const copy = iconButton("Copy the selection, or everything", () => viewer.copy(), "copy");
    const back = fleet && h("a.back", { href: "/", ariaLabel: "All terminals" }, icon("back"));
    const head = h("header", {}, back, this.#heading, h("div.tools", {}, find, copy, owner));
    this.#stage.append(this.#keyboard, this.#search.element, viewer.element, this.#keys());
    const body = h("div.body", {}, this.#stage, fleet && this.#history.element);
    this.element = h("div.terminal-page", {}, fleet && this.#rail, h("main", {}, head, body));
    viewer.addEventListener("change", () => this.update());
    viewer.addEventListener("search", () => this.#search.show());
    viewer.addEventListener("leave", () => find.focus());
  }

  get title() {
    return this.fleet.find(this.id)?.name;
  }

  open() {
    this.viewer.open(this.look);
    this.#search.attach(this.viewer.emulator);
    if (matchMedia("(pointer: fine)").matches) this.viewer.emulator.focus();
  }

  close() {
    this.viewer.close();
  }

  update() {
    const { fleet, viewer } = this;
    const terminal = fleet?.find(this.id);
    if (fleet) this.#updateRail();
    if (terminal) {
      const { name, description, cwd, where } = terminal;
      const facts = [name, description, cwd, where, terminal.ports, commandOf(terminal)];
      refresh(this.#heading, [facts, stateOf(terminal)], () => heading(terminal, fleet.home));
      this.#history.update(terminal);
      this.element.querySelector(".menu").classList.toggle("exited", terminal.state === "exited");
    } else if (viewer.status) {
      refresh(this.#heading, viewer.status.name, () => h("h1", {}, viewer.status.name));
      document.title = `${viewer.status.name} · termkeep`;
    }
    const [kind, text, ...buttons] = this.#situation(fleet?.loaded && !terminal);
    this.#stage.className = `stage ${kind}`;
    this.#stage.classList.toggle("typable", Boolean(viewer.status?.writable && viewer.status.live));
    refresh(this.#keyboard, [kind, text], () => [h("p", { title: text }, text), ...buttons]);
  }

  /** Who has the keyboard, in words, and what can be done about it. */
  #situation(unlisted) {
    const { viewer } = this;
    const { status } = viewer;
    if (status?.removed || (unlisted && !viewer.online)) return ["over", "No such terminal."];
    if (!viewer.online) return ["offline", status ? "Reconnecting…" : "Connecting…"];
    if (!status.live) {
      return ["over", status.exit_code === null ? "Exited." : `Exited with ${status.exit_code}.`];
    }
    const reason = status.handoff && printable(status.handoff);
    if (!status.writable) return ["watching", reason ?? "Watching. This link cannot type."];
    const take = (kind) => button("Take the keyboard", () => viewer.take(), "keyboard", kind);
    const release = (label, kind) => button(label, () => viewer.release(), null, kind);
    if (viewer.holding) {
      const text = reason ?? "You have the keyboard. Agents wait until you hand it back.";
      return ["held", text, h("kbd.wide", {}, "Ctrl+]"), release("Hand back", ".primary")];
    }
    if (status.keyboard === "person") return ["other", "Another person has the keyboard.", take()];
    if (reason) return ["wanted", reason, release("Done"), take(".primary")];
    return ["watching", "Watching. Type to take over.", take()];
  }

  #updateRail() {
    const { fleet, id } = this;
    const shown = fleet.terminals.filter((one) => one.state !== "exited" || one.id === id);
    const link = (one) =>
      h(
        `a.${stateOf(one)[0]}`,
        {
          href: `/t/${one.id}`,
          title: stateOf(one)[1],
          ariaCurrent: one.id === id ? "page" : null,
        },
        one.name,
      );
    refresh(
      this.#rail,
      shown.map((one) => [one.id, stateOf(one)]),
      () =>
        fleet
          .workspaces(shown)
          .flatMap(([workspace, its]) => [h("h2", {}, folderName(workspace)), ...its.map(link)]),
    );
  }

  #toggleHistory() {
    this.element.classList.toggle("history-flipped");
    this.update();
  }

  /** What a phone's keyboard lacks. */
  #keys() {
    const { viewer } = this;
    const keys = [
      button("Esc", () => viewer.type("\x1b")),
      button("Tab", () => viewer.type("\t")),
      button("Ctrl", () => viewer.controlNext()),
      button("^C", () => viewer.type("\x03")),
      ...Object.entries(ARROWS).map(([label, letter]) => button(label, () => viewer.arrow(letter))),
    ];
    // The focus stays in the terminal, or the phone would put its keyboard away.
    return h("div.keys", { onmousedown: (event) => event.preventDefault() }, keys);
  }
}

function heading(terminal, home) {
  const { name, description, cwd, where } = terminal;
  const command = terminal.command && commandOf(terminal);
  return [
    h("div", {}, h("h1", {}, name), badge(terminal), ports(terminal)),
    h(
      "p",
      {},
      description && h("span", {}, printable(description)),
      where && h("span.tag", {}, printable(where)),
      cwd && h("span", {}, shortPath(cwd, where ? null : home)),
      command && h("code", {}, command),
    ),
  ];
}
