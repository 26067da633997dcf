"""Keys, clicks, swipes and focus, in a real browser."""

import pytest
from playwright.sync_api import expect
from support.page import PHONE, press, rows, says, shown
from support.polling import eventually
from support.web import listed

SERVERS = (
    "import socket, time; all = [socket.create_server(('127.0.0.1', 0)) for _ in range(6)]; "
    "print('listening'); time.sleep(600)"
)
NOTE_FRAMES = """window.sent = [];
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
  const { type, again } = JSON.parse(text);
  if (!again) sent.push(type);
  send.call(this, text);
}; 0"""
NOTE_CANCELLED = """window.cancelled = [];
addEventListener("keydown", (event) => setTimeout(() => {
  if (event.defaultPrevented) cancelled.push(event.key);
}), {capture: true})"""

# In one turn of the page's loop, so that no answer of the daemon's can come between them.
PRESS_AT_ONCE = """(keys) => {
  for (const key of keys) document.activeElement.dispatchEvent(new KeyboardEvent("keydown", key));
}"""


def line(page, text):
    return rows(page).locator("> div", has_text=text).locator("span").first


def test_a_watchers_keys_are_the_browsers(tk, open_dashboard):
    tk.run("main", "seq 300; cat -v", until="300")
    page = open_dashboard("main")
    says(page, "Watching")
    page.evaluate(NOTE_CANCELLED)
    press(page, "Search")
    for key in ("Escape", "Escape", "Alt+ArrowRight", "F11", "F12", "Control+k", "Home", "Meta+l"):
        page.keyboard.press(key)
    page.keyboard.press("PageUp")
    eventually(lambda: "300" not in shown(page))
    eventually(lambda: page.evaluate("cancelled") == ["PageUp"])
    page.keyboard.type("x\n")
    eventually(lambda: tk.screen("main").text.endswith("300\nx\nx"))
    eventually(lambda: shown(page).endswith("300\nx\nx"))
    page.keyboard.press("Escape")
    expect(rows(page)).to_contain_text("^[")


def test_keys_right_after_the_one_that_takes_the_keyboard_are_the_programs(tk, open_dashboard):
    tk.run("main", "cat -vT")
    page = open_dashboard("main")
    says(page, "Watching")
    page.locator(".xterm textarea").focus()
    codes = {"x": 88, "Escape": 27, "Tab": 9, "Enter": 13}
    keys = [{"key": key, "keyCode": code} for key, code in codes.items()]
    page.evaluate(PRESS_AT_ONCE, [*keys, {"key": "]", "keyCode": 221, "ctrlKey": True}])
    eventually(lambda: tk.screen("main").text.endswith("x^[^I"))
    eventually(lambda: not listed(tk, "main").held)


def test_a_double_click_counts_once(tk, open_dashboard):
    tk.run("main", "true")
    page = open_dashboard("main")
    says(page, "Watching")
    page.evaluate(NOTE_FRAMES)
    for label, after in (("Take the keyboard", "Hand back"), ("Hand back", "Take the keyboard")):
        press(page, label)
        page.get_by_role("button", name=after).hover()
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        if after == "Hand back":
            expect(page.locator(".xterm textarea")).to_be_focused()
    sent = [kind for kind in page.evaluate("sent") if kind in ("take", "release")]
    assert sent == ["take", "release"] and not listed(tk, "main").held


def test_typing_into_a_new_terminal_reaches_its_shell(tk, open_dashboard):
    page = open_dashboard()
    press(page, "New terminal")
    page.keyboard.type("mine\n")
    page.wait_for_url("**/t/*")
    page.keyboard.type("echo $((6 * 7))-typed\n")
    expect(rows(page)).to_contain_text("42-typed")
    assert [one.name for one in tk.list(all=True).terminals] == ["mine"]


@pytest.mark.parametrize("window", [PHONE, {"viewport": {"width": 1200, "height": 400}}])
def test_a_small_window_shows_the_question_and_the_name(tk, open_dashboard, window):
    tk.run("deploy", f'python3 -c "{SERVERS}" &', until="listening")
    tk.run("deploy", "seq 300; read -p 'Go on? ' a")
    page = open_dashboard("deploy", **window)
    expect(line(page, "Go on?")).to_be_in_viewport(ratio=0.9)
    expect(page.locator(".heading .port")).to_have_count(6)
    name = page.get_by_role("heading", name="deploy")
    assert name.evaluate("(one) => one.clientWidth > 0 && one.scrollWidth <= one.clientWidth")

    if "has_touch" in window:
        touch = page.context.new_cdp_session(page)
        for kind, y in (("Start", 200), ("Move", 300), ("Move", 500), ("End", None)):
            points = [{"x": 100, "y": y}] if y else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    else:
        page.mouse.move(400, 250)
        page.mouse.wheel(0, -300)
    expect(line(page, "260")).to_be_in_viewport()
    assert not listed(tk, "deploy").held

    tk.send("deploy", "y")
    tk.run("deploy", f"read -p '{'A long question. ' * 6}Sure? ' a")
    if "has_touch" in window:
        expect(page.locator(".question")).to_contain_text("Sure?")


def test_the_front_page_filters_and_keeps_its_place(tk, open_dashboard):
    for number in range(12):
        tk.start(f"idle{number}", "sleep", args=["600"], timeout=0)
    port = tk.start("site", "python3 -m http.server -b 127.0.0.1 0", port=0).ports[0]
    tk.start("broken", "exit 3")
    page = open_dashboard(viewport={"width": 900, "height": 700})
    page.get_by_role("link", name="idle11").click(trial=True)
    place = page.locator(".outlet").evaluate("(one) => one.scrollTop")
    assert place > 0
    page.get_by_role("link", name="idle11").click()
    says(page, "Watching")
    page.go_back()
    expect(page.get_by_role("link", name="idle11")).to_be_focused()
    assert page.locator(".outlet").evaluate("(one) => one.scrollTop") == place

    field, names = page.get_by_label("Filter terminals"), page.locator("a.name")
    for words, name in (("failed", "broken"), ("exited", "broken"), (f":{port}", "site")):
        field.fill(words)
        expect(names).to_have_text([name])
    field.press("Enter")
    expect(page.get_by_role("heading", name="site")).to_be_visible()
    assert not listed(tk, "site").held
    page.go_back()
    expect(field).to_have_value(f":{port}")
