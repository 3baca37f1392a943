"""Exact paired statistics: numbers in, numbers out."""
