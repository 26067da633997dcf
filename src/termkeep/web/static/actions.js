// What the owner can do to a terminal, beyond typing.

import { call, post } from "./daemon.js";
import { confirm } from "./dialogs.js";
import { button, download, h, icon, toast } from "./dom.js";

const SIGNALS = ["TERM", "HUP", "QUIT", "KILL"];

export function actionMenu(current) {
  const item = (label, action, iconName, kind = "") => {
    const act = () => {
      menu.hidePopover();
      return action(current());
    };
    return button(label, act, iconName, `.plain${kind}`);
  };
  const signals = SIGNALS.map((name) => item(name, (one) => interrupt(one, name), null, ".live"));
  const menu = h(
    "div.menu",
    { popover: "auto" },
    item("Save a screenshot", screenshot, "camera"),
    item("Download the log", log, "download"),
    h("hr"),
    item("Interrupt", interrupt, "signal", ".live"),
    h("div.signals.live", { role: "group", ariaLabel: "Send a signal" }, signals),
    h("hr.live"),
    item("Restart", restart, "restart"),
    item("Stop", stop, "stop", ".live"),
    item("Remove", remove, "trash"),
  );
  const label = "More actions";
  const properties = { title: label, ariaLabel: label, popoverTargetElement: menu };
  const opener = h("button.plain.more", properties, icon("more"));
  menu.onbeforetoggle = () => {
    const { bottom, right } = opener.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px ${Math.max(innerWidth - right, 8)}px auto auto`;
  };
  return [opener, menu];
}

async function screenshot({ id, name }) {
  const { png } = await call("screen", { terminal: id, format: "png" });
  const bytes = Uint8Array.from(atob(png), (byte) => byte.charCodeAt(0));
  download(`${name}.png`, new Blob([bytes], { type: "image/png" }));
}

async function log({ id, name }) {
  download(`${name}.log`, await (await post("export", { terminal: id })).blob());
}

async function interrupt({ id }, signal) {
  await call("interrupt", { terminal: id, signal });
  toast(signal ? `Sent ${signal}` : "Interrupted");
}

const ENDS = "Every process that it started is ended.";

async function restart({ id, name, state }) {
  if (state === "exited" || (await confirm(`Restart ${name}?`, ENDS, "Restart"))) {
    const { notes } = await call("start", { terminal: id, replace: true, timeout: 0 });
    toast(["Restarted", ...notes].join("; "));
  }
}

async function stop({ id, name }) {
  if (await confirm(`Stop ${name}?`, `${ENDS} Its output stays.`, "Stop")) {
    await call("stop", { terminals: [id] });
  }
}

async function remove({ id, name }) {
  if (await confirm(`Remove ${name}?`, `${ENDS} Its output and history are deleted.`, "Remove")) {
    await call("stop", { terminals: [id], remove: true });
  }
}
