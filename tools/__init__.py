"""What ``./run`` does. It needs only the standard library, and is not installed with poise."""
