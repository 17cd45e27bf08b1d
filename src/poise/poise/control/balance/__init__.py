"""LQR balance on two wheels."""
