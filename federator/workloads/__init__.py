"""What the schedulers say runs on the accelerators, as values. `discovery` does the asking."""
