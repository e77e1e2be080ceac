#include "source/groups/unity/tokens.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>

namespace temper::source::groups {
namespace {

using Kind = Token::Kind;

bool is_name_character(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view text) : rest_(text) {}

  std::vector<Token> run() {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
    while (!rest_.empty()) {
      if (const size_t size = splice_at(0)) {
        rest_.remove_prefix(size);
      } else if (absl::ascii_isspace(rest_[0])) {
        if (rest_[0] == '\n') end_line();
        rest_.remove_prefix(1);
      } else if (rest_.starts_with("//")) {
        rest_.remove_prefix(line_end());
      } else if (rest_.starts_with("/*")) {
        rest_.remove_prefix(after("*/", 2));
      } else {
        read_token();
      }
    }
    end_line();
    return std::move(tokens_);
  }

 private:
  size_t splice_at(size_t at) const {
    if (rest_[at] != '\\') return 0;
    const std::string_view next = rest_.substr(at + 1);
    return next.starts_with('\n') ? 2 : next.starts_with("\r\n") ? 3 : 0;
  }

  size_t line_end() const {
    size_t at = 0;
    while (at < rest_.size() && rest_[at] != '\n') at += std::max<size_t>(splice_at(at), 1);
    return at;
  }

  size_t after(std::string_view closing, size_t from) const {
    const size_t found = rest_.find(closing, from);
    return found == std::string_view::npos ? rest_.size() : found + closing.size();
  }

  // An unclosed quote, as in "#error don't", ends with its line.
  size_t quoted_size() const {
    size_t at = 1;
    while (at < rest_.size() && rest_[at] != '\n') {
      if (rest_[at] == rest_[0]) return at + 1;
      at += rest_[at] == '\\' ? std::max<size_t>(splice_at(at), 2) : 1;
    }
    return std::min(at, rest_.size());
  }

  void end_line() {
    if (in_directive_) tokens_.push_back({Kind::EndOfDirective});
    in_directive_ = false;
  }

  void take(Kind kind, size_t size) {
    tokens_.push_back({kind, rest_.substr(0, size)});
    rest_.remove_prefix(size);
  }

  void read_token() {
    if (rest_[0] == '#' && !in_directive_) {
      in_directive_ = true;
      take(Kind::Directive, 1);
    } else if (rest_[0] == '"' || rest_[0] == '\'') {
      take(Kind::Literal, quoted_size());
    } else if (is_name_character(rest_[0])) {
      read_word();
    } else {
      take(Kind::Mark, rest_.starts_with("::") || rest_.starts_with("->") ? 2 : 1);
    }
  }

  void read_word() {
    const bool is_number = absl::ascii_isdigit(rest_[0]);
    const size_t size = std::ranges::find_if_not(rest_,
                                                 [&](char c) {
                                                   return is_name_character(c) ||
                                                          (is_number && (c == '\'' || c == '.'));
                                                 }) -
                        rest_.begin();
    const std::string_view word = rest_.substr(0, size);
    constexpr size_t kLongestDelimiter = 16;
    if ((word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R") &&
        rest_.substr(size).starts_with('"')) {
      const std::string_view start = rest_.substr(size + 1, kLongestDelimiter + 1);
      const std::string closing = std::string(")").append(start.substr(0, start.find('('))) + '"';
      take(Kind::Literal, after(closing, size + 1));
    } else {
      take(is_number ? Kind::Literal : Kind::Name, size);
    }
  }

  std::string_view rest_;
  bool in_directive_ = false;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) { return Tokenizer(text).run(); }

}  // namespace temper::source::groups
