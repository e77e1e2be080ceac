"""Real programs to measure, each with one input for training and another for timing."""
