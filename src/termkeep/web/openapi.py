"""The HTTP API's OpenAPI document, derived from the declarations."""

import inspect
from typing import Any

import msgspec

from termkeep.api.declare import Operation
from termkeep.api.errors import ERRORS
from termkeep.api.operations import OPERATIONS
from termkeep.api.present import Json
from termkeep.api.replies import reply_type
from termkeep.api.schema import input_schema
from termkeep.version import __version__
from termkeep.web.responses import STATUS

IDENTITY = {
    "workspace": "Where terminals' names are looked up. By default the server user's home.",
    "reader": "Whose unread output it is. By default `http`.",
}
_SCHEMAS = "#/components/schemas/{name}"
_FOREIGN_HOST = 403
_FAILURE = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message", "hint"],
            "properties": {
                "code": {"type": "string", "enum": list(STATUS)},
                "message": {"type": "string", "description": "The cause."},
                "hint": {"type": "string", "description": "The next step."},
            },
        }
    },
}


def document() -> Json:
    replies, schemas = msgspec.json.schema_components(
        map(reply_type, OPERATIONS.values()), ref_template=_SCHEMAS
    )
    failures = _failures()
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "termkeep",
            "version": __version__,
            "description": "Persistent, interactive terminals. A timeout or a failing command is "
            "an ordinary reply; only a call that could not be carried out is an error.",
        },
        "security": [{"token": []}],
        "paths": {
            f"/api/{operation.name}": {"post": _describe(operation, reply, list(failures))}
            for operation, reply in zip(OPERATIONS.values(), replies, strict=True)
        },
        "components": {
            "schemas": schemas | {"Failure": _FAILURE},
            "responses": failures,
            "parameters": {
                name: {
                    "name": name,
                    "in": "query",
                    "description": f"{help} Also as the header Termkeep-{name.title()}.",
                    "schema": {"type": "string"},
                }
                for name, help in IDENTITY.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _describe(operation: type[Operation[Any]], reply: Json, statuses: list[str]) -> Json:
    arguments = input_schema(operation) | {"additionalProperties": False}
    failures = {status: {"$ref": f"#/components/responses/{status}"} for status in statuses}
    return {
        "operationId": operation.name,
        "description": "\n\n".join(operation.paragraphs()),
        "parameters": [{"$ref": f"#/components/parameters/{name}"} for name in IDENTITY],
        "requestBody": {"required": "required" in arguments} | _json(arguments),
        "responses": {"200": {"description": "The reply."} | _json(reply)} | failures,
    }


def _failures() -> dict[str, Json]:
    causes = {_FOREIGN_HOST: ["`unauthorized`: The Host or Origin is not allowed."]}
    for code, status in STATUS.items():
        causes.setdefault(status, []).append(f"`{code}`: {inspect.getdoc(ERRORS[code])}")
    failure = _json({"$ref": _SCHEMAS.format(name="Failure")})
    return {
        str(status): {"description": " ".join(causes[status])} | failure
        for status in sorted(causes)
    }


def _json(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
