"""From a reader's recording to a match that the models can take."""
