#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace temper::support {

// A failure the user can act on. The message names the file, the cause and the next step.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line itself is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Fails with "PATH: cannot ACTION: <errno's text>; <what to check>".
[[noreturn]] void fail_on_file(std::string_view path, std::string_view action);

}  // namespace temper::support
