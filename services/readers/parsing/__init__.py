"""Opening archives, text, JSON, XML and spreadsheets, whatever they are about."""
