// What the fuzz targets share. A target works in the current folder, and can open no other file,
// whatever paths its input names.
#pragma once

#include <absl/functional/function_ref.h>

#include <initializer_list>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace temper::fuzz {

// Each target defines this. It may throw support::Error; anything else is a fault.
void try_input(support::Bytes input);

// An input holds several files, with a separator between them that seeds.py also knows.
std::vector<support::Bytes> split_files(support::Bytes input);
// Gives them these names, in order. An empty or missing one is removed.
void write_files(support::Bytes input, std::initializer_list<const char*> names);
void write_file(const char* name, support::Bytes content);

// Goes on after a refusal.
void attempt(absl::FunctionRef<void()> step);

}  // namespace temper::fuzz
