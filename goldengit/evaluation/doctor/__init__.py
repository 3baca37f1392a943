"""Trying each part of a dataset's set-up once, without changing anything."""
