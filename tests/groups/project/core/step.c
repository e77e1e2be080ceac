unsigned mix(unsigned), tally(unsigned), tuned(unsigned), extra(unsigned), rare(unsigned);

// tally.c has one too. In one file, the two would silently be a single variable.
static unsigned state;

unsigned run(long rounds) {
  for (long i = 0; i < rounds; ++i) state += extra(tuned(tally(mix(state))));
  return rounds < 0 ? rare(state) : state;
}
