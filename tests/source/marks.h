#define ROUNDS 8000000

extern volatile unsigned sink;

void often(void);
void seldom(void);
void never(void);
void before_loop(void);
void in_loop(void);
void in_every_copy(void);

/* From 0 to 999, evenly. */
unsigned roll(void);
