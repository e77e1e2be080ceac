unsigned mix(unsigned x) { return x * 2654435761u + (x >> 7) + 1; }
