"""The port's life: `serve`, `web`, restarts and the end."""

import json
import os
import socket
import ssl
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from support.harness import TERMKEEP
from support.polling import eventually
from support.programs import need
from support.web import fetch, files_holding, follow

from termkeep.api.errors import InvalidArgs


def accepts(origin, key, **options):
    return fetch(f"{origin}/ui/grant", key, **options).status == 200


def ports(tk):
    status = tk.status()
    return {
        connection.laddr[:2]
        for pid in (status["pid"], status["keeper_pid"])
        for connection in psutil.Process(pid).net_connections("tcp")
        if connection.status == psutil.CONN_LISTEN
    }


def test_the_port_opens_on_request_outlives_the_daemon_and_ends_with_it(tk):
    tk.run("main", "true")
    tk.handoff("main", timeout=0)
    assert not ports(tk)
    served = tk.cli_json("serve", "--port", "0")
    origin, token = served["url"], served["token"]
    assert ports(tk) == {("127.0.0.1", served["port"])}
    keys = [token, follow(tk.call("web")["url"])[1]]
    keys.append(follow(tk.call("share", terminal="main")["url"])[1])

    keeper = psutil.Process(tk.status()["keeper_pid"])
    for end in (tk.kill_daemon, lambda: tk.cli("daemon", "restart")):
        end()
        assert [accepts(origin, key) for key in keys] == [True] * 3
        # So the port is never free for another server to take.
        assert [one.laddr.port for one in keeper.net_connections("tcp")] == [served["port"]]
    assert not any(files_holding(tk.home, key) for key in keys)

    assert tk.cli("daemon", "stop").returncode == 0
    assert not ports(tk)
    tk.call("serve", port=served["port"])
    assert not any(accepts(origin, key) for key in keys)
    assert tk.cli_json("serve", "--stop") == {"stopped": True}
    assert not ports(tk)


def test_the_token_is_given_kept_or_rotated(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_TOKEN", "the-first-token")
    done = tk.cli("serve", "--port", "0")
    origin = done.stdout.split()[2]
    assert "the-first-token" not in done.stdout and accepts(origin, "the-first-token")
    _, browser = follow(tk.call("web")["url"])

    monkeypatch.delenv("TERMKEEP_TOKEN")
    assert tk.cli_json("serve", "--port", "0", "--allow-host", "named.example")["token"] is None
    assert accepts(origin, "the-first-token") and accepts(origin, browser)

    rotated = tk.cli_json("serve", "--rotate")
    assert rotated["url"] == origin
    assert accepts(origin, rotated["token"], headers={"Host": "named.example"})
    assert not accepts(origin, "the-first-token") and not accepts(origin, browser)

    tk.call("serve", port=0, no_web=True)
    assert fetch(origin, rotated["token"]).status == 404
    with pytest.raises(InvalidArgs, match="no-web"):
        tk.call("web")


def test_bad_options_leave_the_port_as_it_was(tk):
    origin, key = follow(tk.call("web")["url"])
    before = ports(tk)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusals = [
            ({"host": "0.0.0.0"}, "Plain HTTP"),
            ({"host": "0.0.0.0", "encrypted_elsewhere": True, "token": "short"}, "guessed"),
            ({"token": "two words"}, "header"),
            ({"port": taken.getsockname()[1]}, "Cannot listen"),
            ({"tls_cert": "missing.pem"}, "certificate"),
            ({"tls_key": "key.pem"}, "needs --tls-cert"),
            ({"allow_origin": ["*"]}, "no origin"),
            ({"allow_host": ["http://name"]}, "no host"),
        ]
        for options, message in refusals:
            with pytest.raises(InvalidArgs, match=message):
                tk.call("serve", **{"port": 0} | options)
    assert accepts(origin, key) and ports(tk) == before


def test_tls(tk):
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run([need("openssl"), *make.split(), *names.split()], check=True)
    served = tk.cli_json("serve", "--port", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
    tls = ssl.create_default_context(cafile="cert.pem")
    assert served["url"].startswith("https://")
    assert accepts(served["url"], served["token"], tls=tls)
    assert "Secure" in fetch(tk.call("web")["url"], tls=tls).getheader("set-cookie")

    os.remove("cert.pem")
    tk.kill_daemon()
    tk.status()
    eventually(lambda: not ports(tk))


def test_foreground_stays_over_a_restart_and_closes_the_port_on_term(tk):
    command = [TERMKEEP, "serve", "--port", "0", "--foreground", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            served = json.loads(process.stdout.readline())
            tk.kill_daemon()
            assert accepts(served["url"], served["token"]) and process.poll() is None
        finally:
            process.terminate()
    assert process.returncode == 0 and not ports(tk)

    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        tk.cli("daemon", "stop")
    assert process.returncode == 0 and not tk.cli_json("daemon", "status")["running"]


def test_a_daemon_that_listens_does_not_idle_out(tk):
    tk.home.mkdir(mode=0o700)
    (tk.home / "config.toml").write_text("idle_exit = 1")
    origin, key = follow(tk.call("web")["url"])
    daemon = psutil.Process(tk.status()["pid"])
    tk.disconnect()
    with pytest.raises(psutil.TimeoutExpired):
        daemon.wait(2)
    assert accepts(origin, key)
    tk.cli("web", "--stop")
    daemon.wait(30)


def test_web_opens_a_browser_only_where_there_is_one(tk, monkeypatch):
    browser, opened = tk.project / "browser", tk.project / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" >> {opened}\n')
    browser.chmod(0o755)
    if sys.platform == "linux":
        for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
            monkeypatch.delenv(name, raising=False)
        assert "signs one browser in" in tk.cli("web").stderr
    monkeypatch.setenv("BROWSER", str(browser))
    assert accepts(*follow(tk.cli("web", "--no-open").stdout.strip()))
    printed = tk.cli("web").stdout.strip()
    link = eventually(lambda: opened.exists() and opened.read_text()).strip()
    assert link != printed and accepts(*follow(link)) and accepts(*follow(printed))


def test_the_link_that_a_browser_is_given_opens_for_no_other_user(tk):
    if sys.platform != "linux" or os.geteuid():
        pytest.skip("only root on Linux can act as a second user")

    def status_for_nobody(link):
        place = urlsplit(link)
        script = f'exec 3<>/dev/tcp/{place.hostname}/{place.port}; printf %s "$0" >&3; head -1 <&3'
        request = f"GET {place.path} HTTP/1.1\r\nHost: {place.netloc}\r\n\r\n"
        answer = subprocess.check_output(["bash", "-c", script, request], user="nobody", cwd="/")
        return int(answer.split()[1])

    links = tk.call("web")
    assert (status_for_nobody(links["own_url"]), status_for_nobody(links["url"])) == (401, 200)
    assert accepts(*follow(links["own_url"]))
