"""State estimates from encoders and an IMU."""
