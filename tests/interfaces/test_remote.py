"""What `--via` and `--url` bring along, and what they say when they cannot get through."""

import json
import shlex
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import remotes
from support.harness import TERMKEEP
from support.programs import need
from support.remotes import TOKEN

import termkeep
from termkeep.client.connection import Connection
from termkeep.client.remote import remote_route


def test_a_far_terminal_has_the_far_login_and_home(tk, sshd, monkeypatch):
    monkeypatch.setenv("NEAR", "near")
    (sshd.home / ".profile").write_text("export FAR=far\n")
    (sshd.home / ".bashrc").write_text("echo a chatty login; printf 'no line end'\n")
    (sshd.home / ".local/bin").mkdir(parents=True)
    (sshd.home / ".local/bin/termkeep").symlink_to(TERMKEEP)
    # sshd starts commands in the account's real home, which is not the test's.
    route = ("--via", f"{sshd.command} cd ';' PATH=/nowhere")
    assert json.loads(tk.cli(*route, "daemon", "status", "--json").stdout)["running"] is False
    try:
        done = tk.cli(*route, "run", "main", 'echo "$FAR,$NEAR,$PWD"; (exit 7)')
        assert (done.returncode, done.stdout) == (7, f"far,,{sshd.home}\n")
        with termkeep.Client(via=route[1]) as client:
            assert client.daemon_status()["home"].startswith(str(sshd.home))
            assert client.screen("main", output="near.txt").path == str(tk.project / "near.txt")
        assert "far,," in (tk.project / "near.txt").read_text()
    finally:
        assert "1 terminals" in tk.cli(*route, "daemon", "stop").stdout
    assert not tk.home.exists()


def test_a_via_that_fails_says_why(tk, sshd):
    for command, cause in {
        f"{sshd.command} /nowhere/termkeep pipe": "termkeep was not found at the far end",
        f"{sshd.command} echo no entry '>&2;' exit 9 '#'": "9 before termkeep ran. It said: no",
        f"{sshd.command} -n {TERMKEEP} pipe": "does not pass stdin on",
        "no-such-ssh host": "no program 'no-such-ssh' on this machine",
        "ssh 'open": "is no command",
    }.items():
        done = tk.cli("--via", command, "list")
        assert done.returncode == 125
        assert cause in done.stderr


@pytest.mark.parametrize("way", ["url", "via"])
def test_a_remote_greeting_sets_no_command_line_and_no_environment(tk, way):
    pid = tk.status()["pid"]
    if way == "url":
        route = remote_route(url=remotes.serve(tk), token=TOKEN)
    else:
        route = remote_route(via=shlex.join([TERMKEEP, "pipe"]))
    far_directory = tk.user if way == "url" else tk.project  # that of `pipe`
    claims = {"version": "999.0", "daemon_argv": [need("false")], "remote": False}
    connection = Connection(route, reader="far", env={"NEAR": "near"}, cwd="/", **claims)
    assert (
        connection.call("exec", {"command": 'echo "$NEAR,$PWD"'})["output"] == f",{far_directory}\n"
    )
    connection.close()
    assert tk.status()["pid"] == pid


@pytest.fixture
def certificate(tmp_path):
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    make = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    argv = [need("openssl"), *make.split(), "-out", cert, "-keyout", key]
    subprocess.run(argv, check=True, capture_output=True)
    return cert, key


def test_a_server_that_falls_silent_after_tls_is_given_up(certificate, monkeypatch):
    """The session tickets that it sends are something to read, but bring no data."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    monkeypatch.setenv("SSL_CERT_FILE", certificate[0])
    monkeypatch.setattr("termkeep.client.websocket._DIAL_TIME", 3)
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as threads:
        route = remote_route(url=f"https://127.0.0.1:{server.getsockname()[1]}", token=TOKEN)
        dialling = threads.submit(route.dial, False)
        with context.wrap_socket(server.accept()[0], server_side=True) as accepted:
            assert accepted.recv(4) == b"GET "
            assert "timed out" in str(dialling.exception(60))


def test_a_url_over_tls_and_the_ways_it_fails(tk, certificate, monkeypatch):
    cert, key = certificate
    url = remotes.serve(tk, tls_cert=cert, tls_key=key)

    def refusal(url, token=TOKEN):
        with pytest.raises(termkeep.TermkeepError) as caught:
            termkeep.Client(url=url, token=token).list()
        return f"{caught.value.code}: {caught.value}"

    assert "unreachable: The certificate" in refusal(url)
    monkeypatch.setenv("SSL_CERT_FILE", cert)
    assert refusal(url, "wrong").startswith("unauthorized")
    assert refusal(url, None).startswith("unauthorized: There is no token")
    assert refusal(url.replace("https", "http")).startswith("unreachable")
    for bad in ("build1:8357", "https://127.0.0.1:port", f"{url}/?token=x"):
        assert refusal(bad).startswith("invalid_args")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "Cannot reach" in refusal(f"http://127.0.0.1:{unheard.getsockname()[1]}")

    with termkeep.Client(url=f"{url}/mcp", token=TOKEN) as client:
        text = "héllo wörld\n" * 200_000
        reply = client.exec("cat", stdin=text)
        assert reply.output == text
        assert client.export(reply.id)["text"] == text


def test_the_port_is_not_changed_through_itself(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_TOKEN", TOKEN)
    route = ("--url", remotes.serve(tk))
    for command in ("serve --rotate", "serve --stop", "web --stop"):
        done = tk.cli(*route, *command.split())
        assert done.returncode == 125 and "through that port" in done.stderr
    assert tk.cli(*route, "list").returncode == 0
