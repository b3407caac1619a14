"""Reshapes FastAPI's OpenAPI document into one from which clients can be generated.

Each rule here applies to every route and schema, so a new route needs no care of its own.
"""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from api.examples import EXAMPLES
from api.problems import Problem
from services.matches.intake import NewMatch
from services.rendering.geojson import FeatureCollection

Node = dict[str, Any]

# Routes describe these bodies by hand, so FastAPI does not see them.
UNSEEN_SCHEMAS: list[type[BaseModel]] = [NewMatch, FeatureCollection, Problem]
_BYTES = "application/octet-stream"


def _within(schema: Any) -> Iterator[Node]:
    """Yield a schema and those inside it, without following references."""
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [schema.get(key) for key in ("items", "additionalProperties", "propertyNames")]
    for key in ("anyOf", "oneOf", "allOf", "prefixItems"):
        inner += schema.get(key, [])
    for key in ("properties", "patternProperties"):
        inner += schema.get(key, {}).values()
    for child in inner:
        yield from _within(child)


def _reachable(roots: list[Any], named: dict[str, Node]) -> Iterator[Node]:
    unvisited = dict(named)
    waiting = list(roots)
    while waiting:
        for schema in _within(waiting.pop()):
            yield schema
            waiting.append(unvisited.pop(schema.get("$ref", "").rpartition("/")[2], None))


def _describe_default(schema: Node) -> None:
    """Move the default of a request's field into its description.

    Generated Python sends each default as if the caller had chosen it, and generated TypeScript
    makes the field required. A default that is a whole model is told by that model's fields.
    """
    default = schema.pop("default", None)
    if default not in (None, [], {}) and len(text := json.dumps(default)) <= 80:
        told = schema.get("description")
        schema["description"] = f"{told} (default: {text})" if told else f"default: {text}"


def _simplify(schema: Node) -> None:
    # Generators name classes by titles, and those of Pydantic's fields and models may repeat.
    schema.pop("title", None)
    if isinstance(schema.get("default"), dict):
        del schema["default"]
    # OpenAPI maps a tag to one schema, but Pydantic maps `report` to a union.
    targets = schema.get("discriminator", {}).get("mapping", {}).values()
    if not all(isinstance(target, str) for target in targets):
        del schema["discriminator"]
    # Generators ignore `patternProperties`, and so would lose the type of a dictionary's values.
    if len(schema.get("patternProperties", ())) == 1:
        [(pattern, values)] = schema.pop("patternProperties").items()
        schema["additionalProperties"] = values
        schema["propertyNames"] = schema.get("propertyNames", {}) | {"pattern": pattern}


def _describe_files(content: Node) -> None:
    """Say that files are bytes. openapi-python-client knows bytes by one media type alone."""
    structured = [media for media in content if media.endswith("json") or media.startswith("text/")]
    if content and not structured:
        content.setdefault(_BYTES, {})
    for media, body in content.items():
        if not media.endswith("json") and not body.get("schema"):
            binary = {} if media.startswith("text/") else {"format": "binary"}
            content[media] = body | {"schema": {"type": "string"} | binary}


def _schemas(parts: list[Node]) -> list[Any]:
    return [body.get("schema") for part in parts for body in part.get("content", {}).values()]


def finished_document(document: Node) -> Node:
    _, unseen = models_json_schema(
        [(model, "validation") for model in UNSEEN_SCHEMAS],
        ref_template="#/components/schemas/{model}",
    )
    document["components"]["schemas"] = unseen["$defs"] | document["components"]["schemas"]
    # Routes share parts of the document, and `deepcopy` would keep them shared.
    document = dict(json.loads(json.dumps(document)))
    named = document["components"]["schemas"]
    operations = [each for path in document["paths"].values() for each in path.values()]
    requests = [each["requestBody"] for each in operations if "requestBody" in each]
    responses = [response for each in operations for response in each["responses"].values()]
    parameters = [own.get("schema") for each in operations for own in each.get("parameters", [])]

    for request in requests:
        if len(request["content"]) > 1:
            # openapi-python-client 0.29.1 omits an import if a body of two forms is required.
            request.pop("required", None)
    for response in responses:
        _describe_files(response.get("content", {}))
    for schema in _reachable(_schemas(requests), named):
        _describe_default(schema)
    for root in (*named.values(), *_schemas(requests + responses), *parameters):
        for schema in _within(root):
            _simplify(schema)
    for operation in operations:
        if examples := EXAMPLES.get(operation["operationId"]):
            body = operation["requestBody"]["content"]["application/json"]
            body["examples"] = {name: {"value": value} for name, value in examples.items()}
    return document
