"""Readers, one module per kind of file."""
