"""The poise command."""
