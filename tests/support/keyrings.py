"""Keyrings for the daemons that a test starts from now on."""

_IN_FILE = """
import json, pathlib
from keyring.backend import KeyringBackend

FILE = pathlib.Path(__file__).with_suffix(".json")

class InFile(KeyringBackend):
    priority = 1
    def get_password(self, service, name):
        return json.loads(FILE.read_text()).get(name)
    def set_password(self, service, name, value):
        FILE.write_text(json.dumps({name: value}))
    def delete_password(self, service, name):
        FILE.write_text("{}")
"""


def use_keyring(tk, monkeypatch):
    """One that keeps a secret in `ring.json` in the user's folder. Without it, it fails."""
    (tk.user / "ring.py").write_text(_IN_FILE)
    monkeypatch.setenv("PYTHONPATH", str(tk.user))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "ring.InFile")


def lock_keyring(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
