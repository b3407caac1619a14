"""The checks that every provider's tracking passes after it is read."""
