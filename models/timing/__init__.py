"""When should the run have started? Section 3.2.3 of the space paper (CRSV)."""
