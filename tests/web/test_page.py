"""The dashboard in a real browser."""

import asyncio
import queue
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import mcp.types as types
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect
from support.page import choose, press, rows, says, shows_same_screen
from support.polling import eventually
from support.programs import need
from support.web import fetch, files_holding, listed, origin_of

from termkeep.api.errors import Held

PASSWORD = "typed-by-a-person"
MARKUP = "<img src=x onerror=alert(1)>"
WRITE_TO_SOCKET = """([url, key, frames]) => new Promise((resolve) => {
  const socket = new WebSocket(url, key ? ["termkeep", `key.${key}`] : []);
  socket.onclose = () => resolve("refused");
  socket.onopen = () => {
    for (const frame of [...frames, "the end"]) socket.send(JSON.stringify(frame));
    socket.onclose = () => resolve("all heard");
  };
})"""
POST_BLINDLY = """([url, body]) =>
  fetch(url, {method: "POST", mode: "no-cors", credentials: "include", body}).catch(() => {})"""
TYPING = [
    {"type": "size", "cols": 30, "rows": 5},
    {"type": "take"},
    {"type": "input", "data": "touch typed\r"},
    {"type": "release"},
]


def test_an_agent_starts_vim_and_the_person_joins_in(tk, open_dashboard):
    (tk.project / "notes").write_text("first line\n界 é\n" + "filler\n" * 100)
    page = open_dashboard()
    expect(page.get_by_text("No terminals yet")).to_be_visible()
    tk.run("main", f"{need('vim')} -u NONE -N -n -c 'set mouse=a ttymouse=sgr' notes")
    expect(page.locator(".card")).to_contain_text("first line")
    page.get_by_role("link", name="main").click()
    shows_same_screen(page, tk, "main")

    rows(page).locator("> div").nth(5).click(force=True)
    page.mouse.wheel(0, 200)
    tk.send("main", keys=["text:Ofrom the agent", "Esc"])
    expect(rows(page).locator("> div").first).to_have_text("from the agent")
    shows_same_screen(page, tk, "main")
    assert (listed(tk, "main").cols, listed(tk, "main").held) == (120, False)

    page.keyboard.type("ofrom the person")
    page.keyboard.press("Escape")
    eventually(lambda: "from the agent\nfrom the person\n" in tk.screen("main").text)
    with pytest.raises(Held):
        tk.send("main", "x")
    rows(page).locator("> div").nth(7).click(force=True)
    eventually(lambda: tk.screen("main").cursor["row"] == 7)

    narrow = listed(tk, "main").cols
    page.set_viewport_size({"width": 1700, "height": 800})
    eventually(lambda: listed(tk, "main").cols > narrow)
    shows_same_screen(page, tk, "main")
    page.keyboard.press("Control+]")
    says(page, "Watching")
    assert listed(tk, "main").cols == 120
    assert tk.send("main", ":q!").exit_code == 0
    shows_same_screen(page, tk, "main")
    tk.run("main", "seq 300000", max_bytes=100, timeout=120)
    shows_same_screen(page, tk, "main")


def test_a_handoff_at_a_password_prompt(tk, open_dashboard):
    tk.run("another", "true")
    asked = tk.run("deploy", "read -rsp 'Password: ' word; echo; echo got ${#word} letters")
    assert asked.input.kind == "password"
    page = open_dashboard()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(tk.handoff, "deploy", reason="Enter the password", timeout=60)
        expect(page.locator(".card").first).to_contain_text("Enter the password")
        expect(page).to_have_title("(1) termkeep")
        page.get_by_role("link", name="deploy").click()
        says(page, "Enter the password")
        page.keyboard.type(PASSWORD[:5])
        expect(page.get_by_role("button", name="Hand back")).to_be_visible()
        page.reload()
        expect(page.get_by_role("button", name="Hand back")).to_be_visible()
        page.keyboard.type(PASSWORD[5:] + "\n")
        expect(rows(page)).to_contain_text("got 17 letters")
        assert not waiting.done()
        press(page, "Hand back")
        reply = waiting.result()
    assert (reply.exit_code, reply.output.strip()[-14:]) == (0, "got 17 letters")
    assert PASSWORD not in repr((reply, tk.history("deploy"), tk.read("deploy", since=0, raw=True)))
    assert tk.run("deploy", "true").exit_code == 0
    assert not files_holding(tk.home, PASSWORD)


def test_the_link_that_a_client_shows_for_a_handoff(tk, new_page):
    id = tk.run("main", "read -rsp 'Password: ' word; echo; echo got ${#word} letters").id
    served, links = tk.call("serve", port=0), queue.SimpleQueue()

    async def elicit(_context, question):
        links.put(question.url)
        return types.ElicitResult(action="accept")

    async def hand_off():
        headers = {"Authorization": f"Bearer {served['token']}"}
        by_url = types.ElicitationCapability(url=types.UrlElicitationCapability())
        async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
            server = streamable_http_client(f"{served['url']}/mcp", http_client=http)
            options = {"elicitation_callback": elicit, "elicitation_capabilities": by_url}
            async with Client(server, **options) as client:
                return await client.call_tool("terminal_handoff", {"terminal": id, "timeout": 50})

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(asyncio.run, hand_off())
        page = new_page(links.get(timeout=60))
        says(page, "asks for your help")
        link = page.url
        page.goto(origin_of(link))
        expect(page.get_by_text("not signed in")).to_be_visible()
        page.goto(tk.call("web")["url"])
        page.goto(f"{origin_of(link)}/t/{tk.run('other', 'true').id}")
        expect(page.get_by_role("heading", name="other")).to_be_visible()
        page.goto(link)
        press(page, "Take the keyboard")
        page.keyboard.type(f"{PASSWORD}\n")
        expect(rows(page)).to_contain_text("got 17 letters")
        assert page.get_by_role("button", name="New terminal").count() == 0
        press(page, "Hand back")
        assert "got 17 letters" in waiting.result().content[0].text
        expect(page.get_by_text("The agent has the keyboard again.")).to_be_visible()


def test_a_reload_and_a_restart_in_mid_use(tk, open_dashboard):
    tk.run("main", "true")
    page = open_dashboard("main")
    # On a slow machine the keyboard may go back to the agents in between.
    connected = re.compile("You have the keyboard|Watching")
    says(page, connected)
    page.keyboard.type("echo one")
    expect(rows(page)).to_contain_text("echo one")
    page.reload()
    says(page, connected)
    page.keyboard.type(" two")
    expect(rows(page)).to_contain_text("echo one two")

    for end, word in ((tk.kill_daemon, "three"), (lambda: tk.cli("daemon", "restart"), "four")):
        with page.expect_websocket(lambda socket: "/view/" in socket.url):
            end()
            tk.status()
            with pytest.raises(Held):
                tk.run("main", "true")
        says(page, connected)
        page.keyboard.type(f" {word}")
        expect(rows(page)).to_contain_text(word)
    page.keyboard.press("Enter")
    expect(page.locator(".history")).to_contain_text("exit 0")
    eventually(lambda: "\none two three four\n" in tk.screen("main").text)
    page.get_by_role("link", name="termkeep").click()
    eventually(lambda: not listed(tk, "main").held)
    assert tk.run("main", "stty size").output == "40 120\n"


def test_a_read_only_link_can_only_watch(tk, open_dashboard, new_page):
    id, other = tk.run("main", "echo in-view").id, tk.run("other", "echo private").id
    tk.handoff("main", timeout=0)
    owner = open_dashboard("main")
    press(owner, "Share")
    press(owner, "Make a link")
    link = owner.get_by_label("The link", exact=True).input_value()
    guest = new_page(link)
    expect(rows(guest)).to_contain_text("in-view")
    says(guest, "This link cannot type")
    guest.keyboard.type("touch typed\n")
    assert "other" not in guest.locator("body").inner_text()

    sockets, key = origin_of(link).replace("http", "ws"), link.rpartition("/")[2]
    outcomes = [
        guest.evaluate(WRITE_TO_SOCKET, [sockets + path, key, TYPING])
        for path in (f"/ui/view/{id}", f"/ui/view/{other}", "/ui/view/other", "/ui/overview")
    ]
    assert outcomes == ["all heard", "refused", "refused", "refused"]
    assert fetch(origin_of(link) + "/ui/call/list", key, "POST", {}).status == 401
    terminal = listed(tk, "main")
    assert (terminal.cols, terminal.held, bool(terminal.handoff)) == (120, False, True)
    assert tk.run("main", "ls").output == "" and "touch" not in tk.screen("main").text

    press(owner, "Revoke")
    expect(guest.get_by_text("This link has ended")).to_be_visible()
    guest.reload()
    expect(guest.get_by_text("not signed in")).to_be_visible()

    guest.goto(tk.call("share", terminal="other", write=True)["url"])
    says(guest, "Type to take over")
    guest.keyboard.type("echo $((6 * 7))-typed\n")
    expect(rows(guest)).to_contain_text("42-typed")


def test_another_local_server_gets_nothing_of_use(tk, open_dashboard):
    cookies = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            cookies.append(self.headers["Cookie"])
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    id = tk.run("main", "true").id
    page = open_dashboard()
    expect(page.locator(".card")).to_be_visible()
    origin, key = origin_of(page.url), page.evaluate("localStorage.getItem('key')")
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()
    assert page.evaluate("localStorage.length") == 0
    assert "termkeep" in cookies[0] and key not in cookies[0]
    for offered in (None, key):
        address = f"{origin.replace('http', 'ws')}/ui/view/{id}"
        assert page.evaluate(WRITE_TO_SOCKET, [address, offered, TYPING]) == "refused"
    page.evaluate(
        POST_BLINDLY,
        [f"{origin}/ui/call/run", f'{{"terminal": "{id}", "command": "touch typed"}}'],
    )
    stolen = {"Cookie": cookies[0]}
    assert fetch(f"{origin}/ui/call/list", None, "POST", {}, stolen).status == 401
    assert key not in fetch(origin, headers=stolen).text
    assert tk.run("main", "ls").output == ""


def test_programs_get_no_markup_clipboard_or_answers_from_the_page(tk, open_dashboard):
    tk.start(MARKUP, description=f"{MARKUP}\x1b[31m")
    page = open_dashboard(permissions=["clipboard-read", "clipboard-write"])
    page.evaluate("navigator.clipboard.writeText('mine')")
    tk.run(MARKUP, f"echo '{MARKUP}'")
    tk.handoff(MARKUP, reason=MARKUP, timeout=0)
    expect(page.locator(".card .preview")).to_contain_text(MARKUP)
    expect(page.locator(".card .reason")).to_have_text(MARKUP)
    assert page.locator("main img").count() == 0

    page.get_by_role("link", name=MARKUP).click()
    says(page, MARKUP)
    queries = r"\e]52;c;aGk=\a\e]52;c;?\a\e]0;title\a\e[?1004h\e[c\e[6n\xc2\x9b6n"
    tk.run(MARKUP, rf"printf '{queries}\e[38;2;1;2;3mtinted\n'; cat", timeout=0)
    expect(page.locator(".xterm-rows span").get_by_text("tinted", exact=True)).to_have_css(
        "color", "rgb(1, 2, 3)"
    )
    press(page, "Search")  # a change of focus would be reported too
    expect(page.locator(".history")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0 and "title" not in page.title()
    assert page.evaluate("navigator.clipboard.readText()") == "mine"
    assert not listed(tk, MARKUP).held
    assert "<img" not in tk.screen(MARKUP, format="html").text
    assert "\x1b" not in tk.cli("list").stdout + tk.cli("history", MARKUP).stdout


def test_the_tools_of_a_terminals_page(tk, open_dashboard):
    page = open_dashboard(permissions=["clipboard-read", "clipboard-write"])
    press(page, "New terminal")
    page.get_by_label("Name").fill("mine")
    page.get_by_label("Folder").fill("/no/such/folder")
    press(page, "Open")
    expect(page.get_by_role("alert")).to_contain_text("does not exist")
    page.get_by_label("Folder").fill(str(tk.project))
    press(page, "Open")
    says(page, "Watching")
    tk.run("mine", "echo a-$((6 * 7))-needle; seq 300; false")
    expect(page.locator(".history li").first).to_contain_text(re.compile("agent.*exit 1"))

    expect(rows(page)).not_to_contain_text("a-42-needle")
    press(page, "Search")
    page.keyboard.type("a-42-needle")
    expect(rows(page)).to_contain_text("a-42-needle")
    expect(page.get_by_role("search")).to_contain_text("1 of 1")
    press(page, "Copy the selection, or everything")
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == "a-42-needle")

    for action, start in (("Save a screenshot", b"\x89PNG"), ("Download the log", b"a-42-needle")):
        with page.expect_download() as download:
            choose(page, action)
        assert start in download.value.path().read_bytes()[:200]

    port = tk.run("mine", "python3 -m http.server -b 127.0.0.1 0", port=0).ports[0]
    link = page.get_by_role("link", name=f":{port}", exact=True)
    expect(link).to_have_attribute("href", f"http://localhost:{port}/")
    choose(page, "TERM")
    expect(page.locator(".history li").first).to_contain_text("exit 143")

    # An action is for the terminal as the heading has it, which can be a moment behind the rest.
    badge = page.locator(".heading .badge")
    expect(badge).to_have_text("ready")
    pid = listed(tk, "mine").pid
    choose(page, "Restart")
    page.get_by_role("dialog").get_by_role("button", name="Restart").click()
    eventually(lambda: listed(tk, "mine").pid != pid)
    assert tk.another("next").run("mine", "pwd").output == f"{tk.project}\n"
    tk.another("last").run("mine", "sleep 600", timeout=0)
    expect(page.locator(".heading")).to_contain_text("sleep 600")
    choose(page, "Stop")
    page.get_by_role("dialog").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("stopped mine")).to_be_visible()
    says(page, "Exited")
    expect(badge).to_contain_text("exited")
    choose(page, "Remove")
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    says(page, "No such terminal")


def test_an_open_menu_follows_the_terminals_state(tk, open_dashboard):
    tk.start("job", "read line")
    page = open_dashboard("job")
    says(page, "Watching")
    press(page, "More actions")
    stop = page.get_by_role("button", name="Stop", exact=True)
    expect(stop).to_be_visible()
    tk.stop(["job"])
    expect(stop).to_be_hidden()
    tk.start("job", replace=True)
    expect(stop).to_be_visible()


def test_by_keyboard_alone_and_on_a_phone(tk, open_dashboard):
    tk.run("a-rather-long-name-for-a-terminal", "echo " + "wide " * 40)
    tk.run("main", "cat", timeout=0)
    page = open_dashboard(color_scheme="light")
    expect(page.locator(".card")).to_have_count(2)
    page.keyboard.type("/main")
    expect(page.locator(".card")).to_have_count(1)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    says(page, "Watching")
    page.keyboard.press("Shift+Tab")
    expect(page.get_by_role("button", name="Take the keyboard")).to_be_focused()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 248)")
    press(page, "Switch between light and dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(14, 16, 20)")

    phone = open_dashboard(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    fits = "[document.body, document.querySelector('.outlet')].every((e) => e.scrollWidth <= 360)"
    expect(phone.locator(".card")).to_have_count(2)
    assert phone.evaluate(fits)
    phone.get_by_role("link", name="main").tap()
    says(phone, "Watching")
    phone.get_by_role("button", name="^C").tap()
    eventually(lambda: tk.history("main").commands[-1].exit_code == 130)
    assert listed(tk, "main").cols < 50 and phone.evaluate(fits)
