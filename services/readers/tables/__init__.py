"""The common schema's tables, and building tracks from a provider's rows."""
