#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "support/bytes.h"

namespace temper::support {

// A regular file mapped read-only. Copies share the mapping.
class MappedFile {
 public:
  static MappedFile open(const std::string& path);

  Bytes bytes() const { return {data_.get(), size_}; }
  // The file's permissions, less any set-id bit that would name someone else on a new file.
  mode_t mode_for_copy() const { return mode_; }

  // Drops the pages of `part` from resident memory, if they are this file's. Reading them again
  // maps them back.
  void release(Bytes part) const;

 private:
  std::shared_ptr<const uint8_t> data_;
  size_t size_ = 0;
  mode_t mode_ = 0;
};

}  // namespace temper::support
