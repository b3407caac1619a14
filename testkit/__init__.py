"""Servers, sample files and reference models for the tests, validation and benchmarks."""
