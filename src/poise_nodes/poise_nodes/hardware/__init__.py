"""The real robot: its bridge, and the check before it is first armed."""
