"""An ssh server on loopback, with keys and a home of its own. No real ~/.ssh is read."""

import contextlib
import os
import shlex
import socket
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from support.programs import need


@dataclass
class Sshd:
    argv: list[str]  # the client's command line, up to and including the host
    home: Path  # HOME of whoever logs in
    port: int
    sessions: list[psutil.Process]

    @property
    def command(self):
        return shlex.join(self.argv)

    def drop(self):
        """Cut every connection, and end what ran over it."""
        while self.sessions:
            session = self.sessions.pop()
            with contextlib.suppress(psutil.NoSuchProcess):
                # The server goes first, so that it cannot report how its children ended.
                for process in [session, *session.children(recursive=True)]:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        process.kill()
                session.wait()


@contextlib.contextmanager
def serving(folder):
    server, client, keygen = need("sshd"), need("ssh"), need("ssh-keygen")
    home = folder / "home"
    home.mkdir()
    for key in ("host", "user"):
        subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # where a root sshd confines itself
    (folder / "sshd_config").write_text(
        f'HostKey "{folder}/host"\nAuthorizedKeysFile "{folder}/user.pub"\nSetEnv "HOME={home}"\n'
        "StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        "PermitUserRC no\nPrintMotd no\nPrintLastLog no\nAcceptEnv LANG\nLogLevel QUIET\n"
    )
    (folder / "known_hosts").write_text("test " + (folder / "host.pub").read_text())
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nHostKeyAlias test\n"
        f'IdentityFile "{folder}/user"\nUserKnownHostsFile "{folder}/known_hosts"\n'
        "IdentitiesOnly yes\nIdentityAgent none\nBatchMode yes\nSendEnv LANG\n"
        "KexAlgorithms curve25519-sha256\n"
    )
    sshd = Sshd([client, "-F", str(folder / "ssh_config"), "far"], home, port, [])

    # We listen and sshd serves one connection at a time (-i): no race for a port, no waiting.
    def accept():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    argv = [server, "-i", "-f", folder / "sshd_config"]
                    sshd.sessions.append(psutil.Popen(argv, stdin=connection, stdout=connection))

    thread = threading.Thread(target=accept)
    thread.start()
    try:
        yield sshd
    finally:
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()
        listener.close()
        sshd.drop()


@pytest.fixture
def sshd(tmp_path_factory):
    """Use with `from support.sshd import sshd`."""
    with serving(tmp_path_factory.mktemp("sshd")) as server:
        yield server
