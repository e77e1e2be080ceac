/* Opaque to the other files, so that calls to these stay where the tests can read their counts. */

#include "marks.h"

volatile unsigned sink;

void often(void) { sink += 1; }
void seldom(void) { sink += 2; }
void never(void) { sink += 3; }
void before_loop(void) { sink += 4; }
void in_loop(void) { sink += 5; }
void in_every_copy(void) { sink += 6; }

unsigned roll(void) {
  static unsigned long state = 1;
  state = state * 6364136223846793005UL + 1442695040888963407UL;
  return (unsigned)(state >> 33) % 1000;
}
