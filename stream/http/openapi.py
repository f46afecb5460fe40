"""/openapi.json, made from the same table as the routes."""

import inspect
from collections.abc import Mapping
from typing import Any

import msgspec

from urnstream.stream.http import wire
from urnstream.stream.query.answers import Freshness
from urnstream.stream.version import version

_NUMBER = {"type": ["number", "null"]}  # null when infinite


class Error(msgspec.Struct):
    error: str


def document(operations: Mapping[str, Any]) -> dict[str, Any]:
    """`operations` maps each path to the type of its request, which has `methods` and `answer`."""
    answers = [kind.answer for kind in operations.values()]
    types = [*operations.values(), *answers, Freshness, Error]
    references, schemas = msgspec.json.schema_components(
        types,
        ref_template="#/components/schemas/{name}",
        schema_hook=lambda custom: {"type": "array", "items": _NUMBER},  # a NumPy array
    )
    reference = dict(zip(types, references, strict=True))
    for schema in schemas.values():
        for name in schema["properties"].keys() & {"bits", "log_evidence"}:
            if schema["properties"][name]["type"] == "number":
                schema["properties"][name] = _NUMBER

    def operation(path: str, method: str, kind: Any) -> dict[str, Any]:
        answer = {"allOf": [reference[Freshness], reference[kind.answer]]}
        error = {"application/json": {"schema": reference[Error]}}
        described = {
            "operationId": f"{method.lower()}_{path.rpartition('/')[2]}",
            "summary": inspect.getdoc(kind),
            "responses": {
                "200": {"description": "The answer.", "content": _content(answer)},
                "default": {"description": "What went wrong.", "content": error},
            },
        }
        if method == "GET":
            return described | {"parameters": _parameters(schemas[kind.__name__])}
        return described | {"requestBody": {"required": True, "content": _content(reference[kind])}}

    return {
        "openapi": "3.1.0",
        "info": {"title": "urnstream", "version": version()},
        "paths": {
            path: {method.lower(): operation(path, method, kind) for method in kind.methods}
            for path, kind in operations.items()
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{}, {"bearer": []}],
    }


def _content(schema: Any) -> dict[str, Any]:
    return {media_type.decode(): {"schema": schema} for media_type in (wire.JSON, wire.MSGPACK)}


def _parameters(schema: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "name": "token" if name == "tokens" and field["type"] == "array" else name,
            "in": "query",
            "required": name in schema["required"],
            "schema": field,
        }
        for name, field in schema["properties"].items()
    ]
