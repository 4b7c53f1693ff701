"""Coordinates in, turns out."""
