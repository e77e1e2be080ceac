unsigned rare(unsigned x) { return x / 3; }
