"""Replies and errors as HTTP responses."""

import json

import msgspec
from starlette.responses import Response

from termkeep.api.errors import TermkeepError

STATUS = {
    "invalid_args": 400,
    "unauthorized": 401,
    "not_found": 404,
    "name_taken": 409,
    "busy": 409,
    "not_a_shell": 409,
    "exited": 409,
    "held": 409,
    "too_large": 413,
    "spawn_failed": 422,
    "too_many_terminals": 429,
    "internal": 500,
    "outcome_unknown": 502,
    "unreachable": 503,
}


def json_response(
    value: object, status: int = 200, headers: dict[str, str] | None = None
) -> Response:
    # Unlike msgspec and Starlette's JSONResponse, this can write the surrogates of a path that is
    # not UTF-8.
    return Response(json.dumps(msgspec.to_builtins(value)), status, headers, "application/json")


def failure(error: TermkeepError, status: int | None = None) -> Response:
    status = status or STATUS[error.code]
    headers = {"www-authenticate": "Bearer"} if status == 401 else None
    return json_response({"error": error.to_wire()}, status, headers)
