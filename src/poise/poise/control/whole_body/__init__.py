"""Balancing on feet."""
