#include "report/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace temper::report {

void JsonWriter::address(std::string_view name, uint64_t address) {
  field(name, fmt::format("{:#x}", address));
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_ += ':';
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
  const bool is_plain = std::ranges::all_of(text, [](unsigned char byte) {
    return byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\';
  });
  if (is_plain) {
    out_.append(1, '"').append(text).append(1, '"');
  } else {
    out_ += nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
  }
}

}  // namespace temper::report
