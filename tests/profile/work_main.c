#include <stdlib.h>

int work(int n);

int main(int argc, char** argv) { return work(argc > 1 ? atoi(argv[1]) : 10) == 1; }
