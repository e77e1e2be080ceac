// The files that this process has read, whether the user named them or temper found them.
// OutputFile replaces none of them.
#pragma once

#include <span>
#include <string>

namespace temper::support {

// Whatever opens a file to read it calls this. `name` is for the error.
void protect_input(int descriptor, const std::string& name);
// What a command may be seen to read: the files among its words, and standard input.
void protect_inputs_of(std::span<const std::string> command);
// Lets the file that is now at `path` be replaced, even if it is read.
void allow_replacing(const std::string& path);

// While one exists, what this thread opens is only being looked at, and is not protected.
struct NotInputs {
  NotInputs();
  NotInputs(const NotInputs&) = delete;
  NotInputs& operator=(const NotInputs&) = delete;
  ~NotInputs();
};

// Fails if `output` is a protected file.
void refuse_overwriting_inputs(const std::string& output);
[[noreturn]] void fail_overwriting(const std::string& input, const std::string& output);

}  // namespace temper::support
