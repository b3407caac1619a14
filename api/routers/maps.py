"""Maps, stored or computed at once, and their values over time."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response

from api.access import READS_ONLY, Call, guarded_router
from api.queries import JobId, Period, Seconds, Width, WindowQuery
from api.responses import NOT_MODIFIED, cached, file_content, file_response, json_response
from models.geography import to_degrees
from models.map_models import ModelName
from models.sports import SPORTS
from models.types import InputError
from services import maps, playback, series
from services.maps import Evaluation, Map
from services.matches import StoredMatch
from services.rendering.formats import WIDTH, Picture
from services.rendering.geojson import Shape, feature_collection
from services.series import Series
from services.storage.chunks import Window

GEOJSON = "application/geo+json"

router = guarded_router("maps")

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
    picture: Picture | None

    def respond(self, surface: Map, match: StoredMatch | None = None) -> Response:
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
    width: Width = WIDTH,
) -> Rendering:
    picture = Picture(form, width) if form == "png" or form == "svg" else None
    return Rendering(form, shape, bands, units, picture)


RenderingQuery = Annotated[Rendering, Depends(_rendering)]


@router.get(
    "/matches/{match_id}/maps/{model}", response_model=Map, responses=FORMATS | NOT_MODIFIED
)
def get_map(
    request: Request,
    call: Call,
    match_id: str,
    model: ModelName,
    time: Seconds,
    rendering: RenderingQuery,
    period: Period = 1,
    job: JobId = None,
) -> Response:
    """The stored map nearest that moment, within the period."""
    match = call.match(match_id)
    source = call.finished(match, "maps", model, job)

    def build() -> Response:
        surface = maps.stored(call.backend, match, source, period, time)
        if not (picture := rendering.picture):
            return rendering.respond(surface, match)
        from services.rendering import pictures

        at = surface.time or 0
        tracks = playback.tracks(call.backend, match, Window(period, at, at))
        return file_response(pictures.stored_map(match, surface, tracks, picture), picture.form)

    return cached(request, f"{source.id} {match.name}", build)  # a picture has the name on it


@router.get("/matches/{match_id}/series/{model}", response_model=Series, responses=NOT_MODIFIED)
def get_series(
    request: Request,
    call: Call,
    match_id: str,
    model: ModelName,
    window: WindowQuery,
    job: JobId = None,
    player: Annotated[list[str] | None, Query(description="repeatable; all, if left out")] = None,
    players: Annotated[bool, Query(description="false leaves every player out")] = True,
) -> Response:
    """Team and player values for each stored map, as columns."""
    match = call.match(match_id)
    source = call.finished(match, "maps", model, job)

    def build() -> Response:
        only = player if players else []
        return json_response(series.stored(call.backend, match, source, window, only))

    return cached(request, source.id, build)


@router.post("/evaluate", response_model=Map, responses=FORMATS, openapi_extra=READS_ONLY)
def evaluate(call: Call, body: Evaluation, rendering: RenderingQuery) -> Response:
    """One scene's map, at once. Nothing is stored."""
    surface = maps.evaluate_for(call.backend, call.tenant, body)
    if not (picture := rendering.picture):
        return rendering.respond(surface)
    from services.rendering import pictures

    pitch = body.pitch or SPORTS[body.sport].pitch
    drawn = pictures.scene_map(body.sport, pitch, body.scene, surface, picture)
    return file_response(drawn, picture.form)
