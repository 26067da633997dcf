"""Calls that could not be carried out. Timeouts and failing commands are replies instead."""


class TermkeepError(Exception):
    """A call failed. `message` names the cause and `hint` the next step."""

    code = "internal"

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()

    def to_wire(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message, "hint": self.hint}

    @staticmethod
    def from_wire(error: dict[str, str]) -> "TermkeepError":
        return ERRORS.get(error["code"], Internal)(error["message"], error["hint"])


class InvalidArgs(TermkeepError):
    """A parameter or a setting is missing, unknown or out of range."""

    code = "invalid_args"


class NotFound(TermkeepError):
    """No terminal, command or secret has that name."""

    code = "not_found"


class NameTaken(TermkeepError):
    """A live terminal has that name."""

    code = "name_taken"


class Busy(TermkeepError):
    """Something else is in the way. Nothing ran, and nothing will."""

    code = "busy"


class NotAShell(TermkeepError):
    """What is in front is not a shell that takes `run`."""

    code = "not_a_shell"


class Exited(TermkeepError):
    """The program or shell that the input was meant for has ended. Nothing was typed."""

    code = "exited"


class Held(TermkeepError):
    """A person has the keyboard."""

    code = "held"


class SpawnFailed(TermkeepError):
    """The program could not be started."""

    code = "spawn_failed"


class TooManyTerminals(TermkeepError):
    """The limit on live terminals is reached."""

    code = "too_many_terminals"


class TooLarge(TermkeepError):
    """The input is past a limit."""

    code = "too_large"


class Unauthorized(TermkeepError):
    """The token is missing, wrong or expired."""

    code = "unauthorized"


class Unreachable(TermkeepError):
    """No daemon answered. Nothing was done."""

    code = "unreachable"


class OutcomeUnknown(TermkeepError):
    """The daemon went away during the call, which was applied once or not at all."""

    code = "outcome_unknown"


class Internal(TermkeepError):
    """A fault in termkeep."""

    code = "internal"


ERRORS = {error.code: error for error in TermkeepError.__subclasses__()}
