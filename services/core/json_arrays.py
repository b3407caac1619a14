"""NumPy arrays in answers. orjson writes them as lists, and OpenAPI must say so."""

from typing import Annotated, Any

from pydantic import GetPydanticSchema


def shown_as(described: Any) -> GetPydanticSchema:
    return GetPydanticSchema(lambda _, schema_of: schema_of(described))


Column = Annotated[Any, shown_as(list[float | None])]
