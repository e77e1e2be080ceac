/* Executes a SQL script on an in-memory database and prints a hash of everything it returned. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static int hash_row(void* state, int columns, char** values, char** names) {
  (void)names;
  uint64_t hash = *(uint64_t*)state;
  for (int column = 0; column < columns; ++column) {
    const char* text = values[column] != NULL ? values[column] : "NULL";
    do hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    while (*text++ != 0);
  }
  *(uint64_t*)state = hash;
  return 0;
}

int main(int count, char** arguments) {
  FILE* script = count == 2 ? fopen(arguments[1], "r") : NULL;
  sqlite3* database = NULL;
  if (script == NULL || sqlite3_open(":memory:", &database) != SQLITE_OK) {
    fprintf(stderr, "usage: %s SCRIPT, with one SQL statement a line\n", arguments[0]);
    return 2;
  }

  uint64_t hash = 0xcbf29ce484222325;
  char* statement = NULL;
  size_t capacity = 0;
  while (getline(&statement, &capacity, script) > 0) {
    if (sqlite3_exec(database, statement, hash_row, &hash, NULL) != SQLITE_OK) {
      fprintf(stderr, "%s: %s", sqlite3_errmsg(database), statement);
      return 1;
    }
  }
  printf("%016" PRIx64 "\n", hash);
  free(statement);
  return sqlite3_close(database);
}
