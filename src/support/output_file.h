#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/bytes.h"
#include "support/descriptor.h"

namespace temper::support {

// A file that appears whole on commit(), or not at all, even if the process is killed. A symbolic
// link is followed. "-" (standard output), devices and pipes are written straight through.
// Writes are not buffered.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(Bytes bytes);
  void write(std::string_view text) { write(as_bytes(text)); }
  void write_at(uint64_t offset, Bytes bytes);
  // Sets exact permissions, in place of 0666 less the umask.
  void set_mode(mode_t mode);
  void commit();

  // False for a stream or device, which may not allow write_at().
  bool is_regular() const { return !target_.empty(); }
  int descriptor() const { return file_.get(); }

 private:
  std::string path_;       // as the user gave it
  std::string target_;     // what commit() replaces; empty when writing straight through
  std::string temporary_;  // the file's name before that; empty while it has none
  Descriptor file_;
};

void write_atomically(const std::string& path, Bytes content);
void write_atomically(const std::string& path, std::string_view content);

// Fails if `output` is the same file as `input`, which writing it would destroy.
void refuse_overwriting(const std::string& input, const std::string& output);

}  // namespace temper::support
