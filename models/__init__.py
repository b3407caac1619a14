"""The common schema and the maths: arrays in, arrays out."""
