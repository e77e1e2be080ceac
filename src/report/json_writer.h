#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace temper::report {

// Streams compact JSON: a tree of a large program's functions would cost more than computing them.
// Bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
 public:
  // Growing copies everything, and memory that is reserved but never written costs nothing.
  explicit JsonWriter(size_t expected_size = 0) { out_.reserve(expected_size); }

  template <class T>
  void value(const T& value) {
    separate();
    if constexpr (std::is_same_v<T, bool>) {
      out_ += value ? "true" : "false";
    } else if constexpr (std::is_integral_v<T>) {
      append_integer(value);
    } else if constexpr (std::is_floating_point_v<T>) {
      append_real(value);
    } else {
      append_string(value);
    }
  }
  template <class T>
  void field(std::string_view name, const T& content) {
    key(name).value(content);
  }
  // As a string in hex, since JavaScript's numbers cannot hold a kernel address.
  void address(std::string_view name, uint64_t address);

  // Names the next value, object or array. The name is not escaped.
  JsonWriter& key(std::string_view name);

  template <class Body>
  void object(const Body& body) {
    enclose('{', body, '}');
  }
  template <class Body>
  void array(const Body& body) {
    enclose('[', body, ']');
  }
  // An array with an object for each item, whose fields `write_fields(item)` writes.
  template <class Items, class WriteFields>
  void objects(const Items& items, const WriteFields& write_fields) {
    array([&] {
      for (const auto& item : items) object([&] { write_fields(item); });
    });
  }

  size_t size() const { return out_.size(); }
  // Removes the whole values written since size() was `earlier_size`.
  void take_back(size_t earlier_size) { out_.resize(earlier_size); }
  std::string finish() &&;

 private:
  template <class Body>
  void enclose(char opening, const Body& body, char closing) {
    separate();
    out_ += opening;
    body();
    out_ += closing;
  }
  void separate();
  void append_integer(uint64_t number);
  void append_real(double number);
  void append_string(std::string_view text);

  std::string out_;
};

}  // namespace temper::report
