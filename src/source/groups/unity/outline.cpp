#include "source/groups/unity/outline.h"

#include <algorithm>

#include "source/groups/unity/declarations.h"

namespace temper::source::groups {
namespace {

using Tokens = std::span<const Token>;

std::string spell(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) text.append(text.empty() ? "" : " ").append(token.text);
  return text;
}

class OutlineMaker {
 public:
  Outline make(Tokens tokens) {
    for (auto at = tokens.begin(); at != tokens.end(); ++at) {
      if (at->kind != Token::Kind::Directive) {
        add_code(*at);
        continue;
      }
      const auto end =
          std::ranges::find(at, tokens.end(), Token::Kind::EndOfDirective, &Token::kind);
      if (end - at > 2) {
        read_directive(at[1].text, {at + 2, end});
      } else if (end - at == 2) {
        read_directive(at[1].text, {});
      }
      at = end;
    }
    note_uses(code_);
    read_declarations(code_, outline_);
    return std::move(outline_);
  }

 private:
  void add_code(const Token& token) {
    if (token.text == "{") ++depth_;
    if (token.text == "}") --depth_;
    code_.push_back(token);
  }

  void note_uses(Tokens tokens) {
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (!tokens[i].is_name()) continue;
      outline_.mentioned.insert(tokens[i].text);
      const bool is_member = i > 0 && (tokens[i - 1].text == "." || tokens[i - 1].text == "->");
      if (!is_member && i + 1 < tokens.size() && tokens[i + 1].text == "(") {
        outline_.called.insert(tokens[i].text);
      }
    }
  }

  void read_directive(std::string_view name, Tokens rest) {
    if (name.starts_with("if")) depths_at_ifs_.push_back(depth_);
    if (name.starts_with("el") && !depths_at_ifs_.empty()) restart_arm();
    if (name == "endif" && !depths_at_ifs_.empty()) depths_at_ifs_.pop_back();
    if (rest.empty()) return;

    if (name.starts_with("if") || name.starts_with("elif")) {
      note_uses(rest);
      for (const Token& token : rest) outline_.tested.insert(token.text);
    } else if (name == "define") {
      define(rest);
    } else if (name == "undef") {
      const auto [macro, is_new] = outline_.macros.try_emplace(rest[0].text);
      macro->second.outlasts_file = is_new;
      if (is_new) macro->second.definitions = "#undef\n";
    } else if (name == "include") {
      include(rest);
    } else if (name == "pragma") {
      pragma(rest);
    }
  }

  // Each arm of an #if may open or close the same brace.
  void restart_arm() {
    while (depth_ > depths_at_ifs_.back()) add_code({Token::Kind::Mark, "}"});
    while (depth_ < depths_at_ifs_.back()) add_code({Token::Kind::Mark, "{"});
  }

  void define(Tokens rest) {
    const std::string_view name = rest[0].text;
    const bool is_guard = code_.empty() && outline_.macros.empty() && rest.size() <= 2 &&
                          depths_at_ifs_.size() == 1 && outline_.tested.contains(name);
    outline_.has_guard |= is_guard;
    Outline::Macro& macro = outline_.macros[name];
    macro.definitions += spell(rest.subspan(1)) + '\n';
    macro.outlasts_file = true;
    outline_.mentioned.insert(name);
    note_uses(rest.subspan(1));
  }

  void include(Tokens rest) {
    const std::string_view first = rest[0].text;
    if (first.size() > 2 && first.starts_with('"')) {
      outline_.includes.push_back({first.substr(1, first.size() - 2), true});
    } else if (first == "<" && rest.back().text == ">") {
      outline_.includes.push_back({{first.end(), rest.back().text.begin()}, false});
    }
  }

  void pragma(Tokens rest) {
    const std::string text = spell(rest);
    outline_.has_guard |= text == "once";
    for (const std::string_view lasting : {"pack", "STDC", "GCC optimize", "GCC target",
                                           "GCC visibility", "GCC poison", "clang fp"}) {
      if (text.starts_with(lasting)) outline_.modes.insert("#pragma " + text);
    }
  }

  Outline outline_;
  std::vector<Token> code_;
  int64_t depth_ = 0;
  std::vector<int64_t> depths_at_ifs_;
};

}  // namespace

Outline make_outline(std::string_view text) { return OutlineMaker().make(tokenize(text)); }

}  // namespace temper::source::groups
