#include "report/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

namespace temper::report {
namespace {

constexpr auto kIsPlain = [] {
  std::array<bool, 256> table{};
  for (size_t byte = 0x20; byte < 0x7f; ++byte) table[byte] = byte != '"' && byte != '\\';
  return table;
}();

}  // namespace

void JsonWriter::address(std::string_view name, uint64_t address) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), address, 16).ptr;
  key(name).out_.append("\"0x").append(digits.data(), end).push_back('"');
}

JsonWriter& JsonWriter::key(std::string_view name) {
  separate();
  out_ += '"';
  out_.append(name).append("\":");
  return *this;
}

std::string JsonWriter::finish() && { return std::move(out_ += '\n'); }

void JsonWriter::separate() {
  if (!out_.empty() && out_.back() != '{' && out_.back() != '[' && out_.back() != ':') out_ += ',';
}

void JsonWriter::append_integer(uint64_t number) { out_ += fmt::format_int(number).c_str(); }

void JsonWriter::append_real(double number) {
  fmt::format_to(std::back_inserter(out_), "{}", number);
}

void JsonWriter::append_string(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return kIsPlain[byte]; })) {
    out_.append(1, '"').append(text).append(1, '"');
  } else {
    out_ += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace temper::report
