// Finds declared names without knowing which names are types: in "static T *f(U x), g[2] = {...};"
// they are the names outside brackets and initialisers that come before one of ( [ = , ; { or :.
// It errs towards finding too many, which only keeps files apart.

#include "source/groups/unity/declarations.h"

#include <algorithm>
#include <initializer_list>

namespace temper::source::groups {
namespace {

bool is_any(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool is_tag_keyword(std::string_view text) {
  return is_any(text, {"struct", "union", "enum", "class"});
}

// Words that can stand where a declared name does.
bool is_reserved(std::string_view text) {
  return is_tag_keyword(text) || text.starts_with("__attribute") ||
         is_any(text,
                {"alignas", "_Alignas", "asm",    "__asm",         "__asm__",        "auto",
                 "bool",    "char",     "const",  "decltype",      "double",         "final",
                 "float",   "int",      "long",   "noexcept",      "operator",       "override",
                 "short",   "signed",   "throw",  "typeof",        "__typeof__",     "unsigned",
                 "void",    "volatile", "try",    "static_assert", "_Static_assert", "_Pragma",
                 "static",  "extern",   "inline", "typedef",       "constexpr"});
}

class DeclarationReader {
 public:
  DeclarationReader(std::span<const Token> code, Outline& outline)
      : code_(code), outline_(outline) {}

  void run() {
    while (at_ < code_.size()) {
      if (text() == "}") {
        if (!namespaces_.empty()) namespaces_.pop_back();
        ++at_;
      } else if (!enter_namespace()) {
        read_declaration();
      }
    }
  }

 private:
  struct Declaration {
    std::vector<std::string_view> names;
    bool is_local = false;
    bool is_static = false;
    bool is_constant = false;
    bool is_extern = false;
    bool has_parameters = false;
    bool in_initializer = false;
    bool in_bases = false;  // between a type's ":" and its "{"
    bool has_tag = false;
    bool is_enum = false;
  };

  std::string_view text(size_t ahead = 0) const {
    return at_ + ahead < code_.size() ? code_[at_ + ahead].text : "";
  }
  bool is_name(size_t ahead = 0) const {
    return at_ + ahead < code_.size() && code_[at_ + ahead].is_name();
  }
  std::string_view previous() const { return at_ > 0 ? code_[at_ - 1].text : ""; }
  bool in_unnamed_namespace() const { return !namespaces_.empty() && namespaces_.back(); }

  bool enter_namespace() {
    size_t ahead = text() == "inline" ? 1 : 0;
    const bool is_namespace = text(ahead) == "namespace";
    if (!is_namespace && !(text() == "extern" && text(1).starts_with('"'))) return false;
    ahead += is_namespace ? 1 : 2;
    const bool is_unnamed = is_namespace && text(ahead) == "{";
    while (is_namespace && (is_name(ahead) || text(ahead) == "::")) ++ahead;
    if (text(ahead) != "{") return false;
    namespaces_.push_back(is_unnamed || in_unnamed_namespace());
    at_ += ahead + 1;
    return true;
  }

  void add_local(std::string_view name) {
    outline_.locals.insert(name);
    outline_.declared.insert(name);
  }

  void skip_brackets(bool lists_enumerators = false) {
    size_t depth = 0;
    do {
      if (is_any(text(), {"(", "[", "{"})) ++depth;
      if (is_any(text(), {")", "]", "}"})) --depth;
      if (lists_enumerators && depth == 1 && is_name() && is_any(previous(), {"{", ","})) {
        add_local(text());
      }
      ++at_;
    } while (depth != 0 && at_ < code_.size());
  }

  void skip_template_arguments() {
    for (size_t depth = 0; !is_any(text(), {"", ";", "{"});) {
      if (text() == "<") ++depth;
      if (text() == ">") --depth;
      ++at_;
      if (depth == 0) return;
    }
  }

  void read_using() {
    const bool is_alias = text(2) == "=";
    if (is_alias) add_local(text(1));
    std::string whole;
    std::string_view last;
    for (; !is_any(text(), {"", ";"}); ++at_) {
      whole.append(whole.empty() ? "" : " ").append(last = text());
    }
    if (whole.starts_with("using namespace ")) {
      outline_.modes.insert(std::move(whole));
    } else if (!is_alias) {
      outline_.declared.insert(last);
    }
  }

  void read_name(Declaration& found) {
    const std::string_view word = text();
    found.is_local |= is_any(word, {"static", "typedef", "inline", "template"});
    found.is_static |= word == "static";
    found.is_constant |= is_any(word, {"const", "constexpr"});
    found.is_extern |= word == "extern";
    found.has_tag |= is_tag_keyword(word);
    found.is_enum |= word == "enum";
    if (word == "operator") {
      // Operators go by the keyword, so two files' private ones are always taken to clash.
      found.names.push_back(word);
      while (!is_any(text(1), {"", "(", ";"})) ++at_;
    } else if (is_reserved(word) || previous() == "::") {
      if (text(1) == "(" && is_reserved(word) && text(2) != "*") {
        ++at_;
        return skip_brackets();
      }
    } else if (found.has_tag && !found.has_parameters && is_any(text(1), {"{", ":", "final"})) {
      add_local(word);
    } else if (is_any(text(1), {"[", "=", ",", ";", "{"}) || text(1).starts_with("__attribute") ||
               (text(1) == "(" && text(2) != "*")) {
      if (!found.has_parameters && !is_tag_keyword(previous())) found.names.push_back(word);
    }
    ++at_;
  }

  void read_parentheses(Declaration& found) {
    if (!found.has_parameters && text(1) == "*") {  // as in "int (*const handler)(void)"
      size_t ahead = 1;
      while (is_any(text(ahead), {"*", "const", "volatile"})) ++ahead;
      if (is_name(ahead)) found.names.push_back(text(ahead));
    } else if (!found.has_parameters && text(2) == ")" && text(3) == "(" && is_name(1)) {
      found.names.push_back(text(1));  // as in "int (function)(void)"
    }
    // A macro in capitals may be an attribute, with the declared name still to come.
    const bool follows_macro =
        std::ranges::none_of(previous(), [](char c) { return c == ')' || (c >= 'a' && c <= 'z'); });
    skip_brackets();
    if (follows_macro && is_name() && !found.names.empty() && !is_reserved(text())) {
      found.names.pop_back();
    } else {
      found.has_parameters = true;
    }
  }

  bool has_static_variable(size_t start) const {
    for (size_t i = start; i + 1 < at_; ++i) {
      if (code_[i].text == "static" && !code_[i + 1].text.starts_with("const")) return true;
    }
    return false;
  }

  // Returns whether the declaration goes on.
  bool read_part(Declaration& found) {
    if (is_any(text(), {"", "}"})) return false;
    if (text() == ";") {
      ++at_;
      return false;
    }
    if (text() == "{") {
      const bool is_body = found.has_parameters && !found.in_initializer;
      const size_t start = at_;
      found.in_bases = false;
      skip_brackets(found.is_enum && !is_body && !found.in_initializer);
      if (is_body && found.is_static && !found.names.empty() && has_static_variable(start)) {
        outline_.stateful_function = found.names.back();
      }
      return !is_body || is_any(text(), {",", "{"});  // a constructor's initialisers
    }
    if (text() == "[" || (text() == "(" && found.in_initializer)) {
      skip_brackets();
    } else if (text() == "(") {
      read_parentheses(found);
    } else if (text() == "<" && !found.in_initializer) {
      skip_template_arguments();
    } else if (is_name() && !found.in_initializer && !found.in_bases) {
      read_name(found);
    } else {
      if (text() == ":" && found.has_tag && !found.has_parameters) found.in_bases = true;
      if (text() == "=") found.in_initializer = true;
      if (text() == "," && (previous() != ")" || found.in_initializer)) {
        found.in_initializer = found.has_parameters = false;
      }
      ++at_;
    }
    return true;
  }

  void read_declaration() {
    if (text() == "using" || (text() == "namespace" && text(2) == "=")) return read_using();
    Declaration found{.is_local = in_unnamed_namespace()};
    // A macro with no semicolon after it must not swallow the namespace that follows.
    while (read_part(found) && text() != "namespace") {
    }
    const bool is_local =
        found.is_local || (found.is_constant && !found.is_extern && !found.has_parameters);
    for (const std::string_view name : found.names) {
      if (is_local) outline_.locals.insert(name);
      if (found.is_static || in_unnamed_namespace()) outline_.internal.insert(name);
      outline_.declared.insert(name);
    }
  }

  std::span<const Token> code_;
  Outline& outline_;
  size_t at_ = 0;
  std::vector<bool> namespaces_;  // whether each open one hides its names from other files
};

}  // namespace

void read_declarations(std::span<const Token> code, Outline& outline) {
  DeclarationReader(code, outline).run();
}

}  // namespace temper::source::groups
