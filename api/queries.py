"""Query parameters that several routes share."""

from typing import Annotated

from fastapi import Depends, Query

from models.domain.types import MAX_PERIOD
from models.domain.window import Window
from services.matches.exports import TableFormat
from services.rendering.formats import MAX_WIDTH, MIN_WIDTH, WIDTH, Picture, PictureFormat

_SECONDS = Query(ge=-1e9, le=1e9, description="seconds since the period began")
_PERIOD = Query(ge=1, le=MAX_PERIOD)

Seconds = Annotated[float, _SECONDS]
PeriodQuery = Annotated[int, _PERIOD]
WidthQuery = Annotated[
    int, Query(ge=MIN_WIDTH, le=MAX_WIDTH, description="of a picture, in pixels")
]
TableQuery = Annotated[TableFormat, Query(alias="format")]
EstimatedQuery = Annotated[
    bool, Query(description="also give the estimates of off-camera players that maps use")
]
JobId = Annotated[str | None, Query(description="if left out, the finished job asked for last")]


async def _window(
    period: Annotated[int | None, _PERIOD] = None,
    start: Annotated[float | None, _SECONDS] = None,
    end: Annotated[float | None, _SECONDS] = None,
) -> Window:
    return Window.of(period, start, end)


async def _period_window(start: Seconds, end: Seconds, period: PeriodQuery = 1) -> Window:
    return await _window(period, start, end)


async def _picture(
    form: Annotated[PictureFormat, Query(alias="format")] = "png", width: WidthQuery = WIDTH
) -> Picture:
    return Picture(form, width)


WindowQuery = Annotated[Window, Depends(_window)]
PeriodWindow = Annotated[Window, Depends(_period_window)]
PictureQuery = Annotated[Picture, Depends(_picture)]
