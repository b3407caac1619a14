"""A map as JSON, GeoJSON or a picture, as the query asks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Response

from api.queries import WidthQuery
from api.responses import MEDIA_TYPES, file_content, file_response, json_response
from models.domain.geography import to_degrees
from models.domain.types import InputError
from services.matches.matches import StoredMatch
from services.rendering.formats import WIDTH, Picture
from services.rendering.geojson import Shape, feature_collection
from services.rendering.map_json import Map

GEOJSON = MEDIA_TYPES["geojson"]
_FEATURES = {GEOJSON: {"schema": {"$ref": "#/components/schemas/FeatureCollection"}}}
FORMATS: dict[int | str, dict[str, Any]] = {
    200: {"content": _FEATURES | file_content("png", "svg")}
}

MapFormat = Literal["json", "geojson", "png", "svg"]


@dataclass(frozen=True)
class Rendering:
    form: MapFormat
    shape: Shape
    bands: int
    units: Literal["metres", "degrees"] | None
    width: int

    def respond(
        self, surface: Map, match: StoredMatch | None, draw: Callable[[Picture], bytes]
    ) -> Response:
        if self.form == "png" or self.form == "svg":
            return file_response(draw(Picture(self.form, self.width)), self.form)
        if self.form == "json":
            return json_response(surface)
        matrix = None
        if match and match.pitch_corners and self.units != "metres":
            matrix = to_degrees(match.pitch_corners, match.pitch)
        elif self.units == "degrees":
            raise InputError("units: degrees need a match with options.pitch_corners")
        return json_response(feature_collection(surface, self.shape, self.bands, matrix), GEOJSON)


async def _rendering(
    form: Annotated[MapFormat, Query(alias="format")] = "json",
    shape: Annotated[Shape, Query(description="of GeoJSON's features")] = "contours",
    bands: Annotated[int, Query(ge=1, le=100, description="of contours")] = 10,
    units: Annotated[
        Literal["metres", "degrees"] | None,
        Query(description="of GeoJSON; by default degrees, if the match has pitch_corners"),
    ] = None,
    width: WidthQuery = WIDTH,
) -> Rendering:
    return Rendering(form, shape, bands, units, width)


RenderingQuery = Annotated[Rendering, Depends(_rendering)]
