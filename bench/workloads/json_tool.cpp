// Parses a JSON document from each line of a file, edits it, takes it through CBOR, compares the
// two and prints a hash of the results.

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

namespace {

void normalize(nlohmann::json& value) {
  if (value.is_structured()) {
    for (nlohmann::json& member : value) normalize(member);
  } else if (value.is_null()) {
    value = "unknown";
  } else if (value.is_number_integer()) {
    value = value.get<int64_t>() % 100'000;
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) return 2;
  std::ifstream input(arguments[1]);
  uint64_t hash = 0;
  for (std::string line; std::getline(input, line);) {
    const nlohmann::json original = nlohmann::json::parse(line);
    nlohmann::json edited = original;
    normalize(edited);
    const nlohmann::json decoded = nlohmann::json::from_cbor(nlohmann::json::to_cbor(edited));
    hash = hash * 31 + std::hash<std::string>()(decoded.dump()) + (decoded == original ? 1 : 0);
  }
  std::printf("%016" PRIx64 "\n", hash);
  return input.eof() ? 0 : 1;
}
