// Starts the page and moves between its two views.

import { events, grant } from "./daemon.js";
import { newTerminal } from "./dialogs.js";
import { button, fill, h, iconButton, refresh } from "./dom.js";
import { need } from "./facts.js";
import { Fleet } from "./fleet.js";
import { Overview } from "./overview.js";
import { TerminalPage } from "./terminal-page.js";

const root = document.documentElement;
const summary = h("p.summary", { role: "status" });
const tools = h("div.tools", {}, iconButton("Switch between light and dark", flipTheme, "theme"));
const brand = h("a.brand", {}, h("img", { src: "/static/icon.svg", alt: "" }), "termkeep");
const outlet = h("div.outlet");
let view;
let fleet;

function flipTheme() {
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const now = root.dataset.theme ?? (dark ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

function show(next) {
  view?.close();
  view = next;
  fill(outlet, view.element);
  view.open?.();
}

function route(look) {
  const id = location.pathname.match(/^\/t\/(\w+)$/)?.[1];
  show(id ? new TerminalPage(id, look, fleet) : new Overview(fleet));
  update();
}

function update() {
  const live = fleet.terminals.filter((terminal) => terminal.state !== "exited");
  const running = live.filter((terminal) => terminal.state === "running").length;
  const wanted = live.filter(need).length;
  refresh(summary, [fleet.online, live.length, running, wanted], () =>
    fleet.online
      ? [
          h("span.wide", {}, `${live.length} live`),
          running && h("span.wide", {}, `${running} running`),
          wanted && h("a.badge.wanted", { href: "/" }, `${wanted} waiting for you`),
        ]
      : h("span.badge.failed", {}, "Reconnecting…"),
  );
  view.update();
  const place = view.title ? `${view.title} · termkeep` : "termkeep";
  document.title = wanted ? `(${wanted}) ${place}` : place;
}

function startDashboard(look) {
  const go = (path) => {
    history.pushState(null, "", path);
    route(look);
  };
  fleet = new Fleet();
  fleet.addEventListener("change", update);
  brand.href = "/";
  tools.append(button("New terminal", () => newTerminal(fleet, go), "plus", ".primary.shrinks"));
  addEventListener("popstate", () => route(look));
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      go(link.pathname);
    }
  });
  route(look);
}

function signedOut() {
  fleet?.channel.close();
  fleet?.removeEventListener("change", update);
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(summary);
  const advice = ["Run ", h("code", {}, "termkeep web"), " for a new link, or ask for one."];
  const title = h("h1", {}, "This link has ended");
  show({ element: h("main.empty", {}, title, h("p", {}, advice)), close() {} });
}

async function start() {
  if (localStorage.getItem("theme")) root.dataset.theme = localStorage.getItem("theme");
  document.body.prepend(h("header.top", {}, brand, summary, tools), outlet);
  events.addEventListener("refused", signedOut, { once: true });
  const entering = location.pathname.startsWith("/open/");
  if (entering)
    history.replaceState(null, "", location.hash ? `/t/${location.hash.slice(1)}` : "/");
  // The emulator measures its font once, so that has to be there first.
  const font = document.fonts.load('14px "JetBrains Mono"');
  const { terminal, look } = await grant();
  await font;
  root.style.setProperty("--screen", look.background);
  if (terminal) show(new TerminalPage(terminal, look));
  else startDashboard(look);
}

start().catch((error) => {
  if (error.code !== "unauthorized") setTimeout(() => location.reload(), 3000);
});
