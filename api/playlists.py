"""Lists whose rows are moments in time, which can also be a playlist for video tools."""

from dataclasses import dataclass
from typing import Annotated, Any

import polars as pl
from fastapi import Depends, Query, Response

from api.lists import Listing, listing_query
from api.responses import NOT_MODIFIED, TABLE_CONTENT, file_content, file_response
from services.jobs.records import Finished
from services.matches.matches import StoredMatch
from services.rendering.playlist import LAG, LEAD, ClipMargins, Margin, sportscode

PLAYLIST_RESPONSES: dict[int | str, dict[str, Any]] = NOT_MODIFIED | {
    200: {"content": TABLE_CONTENT | file_content("sportscode")}
}


@dataclass(frozen=True)
class TimedListing:
    listing: Listing
    margins: ClipMargins

    def of_match(
        self, match: StoredMatch, table: pl.DataFrame, name: str, job: Finished
    ) -> Response:
        if self.listing.form != "sportscode":
            return self.listing.of_table(table, f"{match.id}-{name}", job)
        data = sportscode(match, self.listing.rows(table), match.video_starts, self.margins)
        response = file_response(data, "sportscode")
        response.headers["Content-Disposition"] = f"attachment; filename={match.id}-{name}.xml"
        return response


async def _timed_listing(
    listing: Annotated[Listing, Depends(listing_query("sportscode"))],
    lead: Annotated[Margin, Query(description="sportscode: seconds before each row")] = LEAD,
    lag: Annotated[Margin, Query(description="sportscode: seconds after it")] = LAG,
) -> TimedListing:
    return TimedListing(listing, ClipMargins(lead=lead, lag=lag))


TimedListQuery = Annotated[TimedListing, Depends(_timed_listing)]
