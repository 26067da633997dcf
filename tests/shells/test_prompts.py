"""Which prompts are taken for a shell's."""

import pytest

from termkeep.shells import recognise

SHELLS = [
    ("bash", "me@box:~$ ", ["bash"]),
    ("bash --norc", "bash-5.2# ", None),
    ("cd /srv && FOO=1 exec sh", "$ ", None),
    ("zsh", "box% ", ["zsh"]),
    ("zsh", "~/app main ✓ ", ["-zsh"]),
    ("fish", "me@box ~/app (main)> ", ["fish"]),
    ("pwsh -NoLogo", "PS /home/me> ", None),
    ("poetry shell", "(app) me@box:~$ ", ["/bin/bash", "-i"]),
    ("ssh -p 22 -i key host", "❯ ", None),
    ("ssh -t host 'cd /srv; exec bash -l'", "[me@box srv]$ ", None),
    ("./connect", "$ ", ["ssh", "-oBatchMode=yes", "host", "-p", "22"]),
    ("sudo -iu postgres", "postgres@box:~$ ", None),
    ("sudo su -", "# ", None),
    ("docker exec -it web sh", "# ", None),
    ("docker run -it --rm alpine", "/ # ", None),
    ("kubectl exec -it pod -- /bin/bash", "I have no name!@pod:/$ ", None),
]
OTHERS = [
    ("python3", ">>> ", ["python3"]),
    ("python3 fake.py", "me@box:~$ ", ["python3", "fake.py"]),
    ("printf 'me@box:~$ '; sleep 5", "me@box:~$ ", None),
    ("bash ask.sh", "$ ", ["bash", "ask.sh"]),
    ("sh -c 'read -p \"$ \" x'", "$ ", None),
    ("bash", "Update now? [Y/n] ", ["bash"]),
    ("fish", "read> ", ["fish"]),
    ("sudo -u postgres psql", "postgres=# ", None),
    ("ssh db", "postgres=# ", ["ssh", "db"]),
    ("ssh -t host tclsh", "% ", None),
    ("ssh router", "R1#", None),
    ("ssh host", "me@host's password: ", None),
    ("docker run -it python", ">>> ", None),
    ("docker exec -it db mysql", "mysql> ", None),
    ("docker exec -it app ./ask", "Amount in $ ", None),
    ('echo "open', "$ ", None),
]


@pytest.mark.parametrize(("command", "prompt", "reader"), SHELLS)
def test_a_shell_is_recognised(command, prompt, reader):
    assert recognise(command, prompt, reader, bracketed_paste=True)


@pytest.mark.parametrize(("command", "prompt", "reader"), OTHERS)
def test_nothing_else_is(command, prompt, reader):
    assert not recognise(command, prompt, reader, bracketed_paste=True)
