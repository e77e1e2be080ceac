#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace temper::source::groups {

struct Token {
  enum class Kind : uint8_t {
    Name,  // or keyword
    Literal,
    Mark,       // one character, "::" or "->"
    Directive,  // the "#" that starts one
    EndOfDirective,
  };

  Kind kind = Kind::Mark;
  std::string_view text;

  bool is_name() const { return kind == Kind::Name; }
};

// Splits C or C++ that has not been preprocessed. Any text is accepted.
std::vector<Token> tokenize(std::string_view text);

}  // namespace temper::source::groups
