"""Files in, a `Recording` out. A new provider is one file here and one line in `providers`."""
