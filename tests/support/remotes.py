"""A daemon reached from afar: by its port, or through ssh."""

import http.client
import json
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from support.harness import TERMKEEP

TOKEN = "a-token-for-this-test-only"


def serve(tk, **options):
    """The URL of the test's daemon."""
    return tk.call("serve", port=0, token=TOKEN, **options)["url"]


def port_of(url):
    return urlsplit(url).port


def via(tk, sshd, port=None):
    """A --via command that reaches the test's daemon, through another port if one is given."""
    program, *options = sshd.argv
    through = ["-p", str(port)] if port else []
    return shlex.join([program, *through, *options, TERMKEEP, "pipe", "--home", str(tk.home)])


def sshd_port(sshd):
    config = Path(sshd.argv[sshd.argv.index("-F") + 1]).read_text()
    return int(re.search(r"^Port (\d+)", config, re.MULTILINE)[1])


def request(url, method, path, body=None, headers=None):
    """The status, headers and body of the response."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    data = body if isinstance(body, bytes | None) else json.dumps(body)
    try:
        connection.request(
            method, path, data, {"Authorization": f"Bearer {TOKEN}", **(headers or {})}
        )
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()
