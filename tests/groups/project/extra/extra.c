unsigned extra(unsigned x) { return x + (x >> 3); }
