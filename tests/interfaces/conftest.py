from support.sshd import sshd  # noqa: F401
