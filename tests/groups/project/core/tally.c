static unsigned state;

unsigned tally(unsigned x) { return x ^ ++state; }
