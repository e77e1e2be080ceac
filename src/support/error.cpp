#include "support/error.h"

#include <cerrno>
#include <cstring>

namespace temper::support {
namespace {

std::string_view advice_for(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
      return "free some space or choose another place";
    case EACCES:
    case EPERM:
    case EROFS:
      return "check the permissions";
    default:
      return "check the path";
  }
}

}  // namespace

void fail_on_file(std::string_view path, std::string_view action) {
  const int error = errno;
  fail("{}: cannot {}: {}; {}", path, action, std::strerror(error), advice_for(error));
}

}  // namespace temper::support
