"""Builders that describe figures as data, and their export."""
