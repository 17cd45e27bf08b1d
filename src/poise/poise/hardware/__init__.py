"""Between a control loop and a real robot's drivers."""
