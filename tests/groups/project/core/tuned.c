unsigned tuned(unsigned x) { return x * FACTOR; }
