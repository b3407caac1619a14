"""A list's items as a table, whose columns and types do not depend on its rows."""

import datetime
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import orjson
import polars as pl
from pydantic import BaseModel

_SCALARS: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    int: pl.Int64(),
    float: pl.Float64(),
    str: pl.String(),
    datetime.date: pl.Date(),
    datetime.datetime: pl.Datetime("us", "UTC"),
}


def _column_type(annotation: Any) -> pl.DataType | None:
    """Give None for a type that no one kind of column can hold, such as a free-form object."""
    origin = get_origin(annotation)
    arguments = [argument for argument in get_args(annotation) if argument is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(arguments) == 1):
        return _column_type(arguments[0])
    if origin is Literal:
        return _SCALARS[type(arguments[0])]
    if origin is list:
        inner = _column_type(arguments[0])
        return None if inner is None else pl.List(inner)
    if origin is None and issubclass(annotation, BaseModel):
        fields = {
            name: _column_type(own.annotation) for name, own in annotation.model_fields.items()
        }
        typed = {name: kind for name, kind in fields.items() if kind is not None}
        closed = annotation.model_config.get("extra") != "allow"
        return pl.Struct(typed) if closed and len(typed) == len(fields) else None
    return _SCALARS.get(annotation) if origin is None else None


def _json_text(name: str, values: list[Any]) -> pl.Series:
    texts = [own if isinstance(own, str | None) else orjson.dumps(own).decode() for own in values]
    return pl.Series(name, texts, pl.String)


def table_of(items: Sequence[BaseModel], model: type[BaseModel]) -> pl.DataFrame:
    """Give a column for each of the model's fields. One with no fixed type is JSON text."""
    rows = [item.model_dump() for item in items]
    json_rows = [item.model_dump(mode="json") for item in items]
    columns = []
    for name, field in model.model_fields.items():
        if (kind := _column_type(field.annotation)) is None:
            columns.append(_json_text(name, [row[name] for row in json_rows]))
        else:
            columns.append(pl.Series(name, [row[name] for row in rows], kind))
    return pl.DataFrame(columns)


def flattened(table: pl.DataFrame) -> pl.DataFrame:
    """Make a table fit CSV. Lists and objects become JSON, and categories become plain text."""
    nested = [_json_text(own.name, own.to_list()) for own in table if own.dtype.is_nested()]
    categories = pl.selectors.enum() | pl.selectors.categorical()
    return table.with_columns(*nested, categories.cast(pl.String))
