#include "support/attributes.h"

#include <absl/strings/str_split.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

namespace temper::support {
namespace {

// "user." comes first: it takes write permission, which an access list may then withdraw.
std::vector<std::string> attribute_names(const std::string& path) {
  std::string list(XATTR_LIST_MAX, '\0');
  list.resize(std::max<ssize_t>(0, listxattr(path.c_str(), list.data(), list.size())));
  std::vector<std::string> names = absl::StrSplit(list, '\0', absl::SkipEmpty());
  std::ranges::sort(names, std::greater());
  return names;
}

bool copy_attribute(const std::string& path, const std::string& name, int descriptor) {
  // These vouch for the old contents.
  if (name == "security.ima" || name == "security.evm") return false;
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(path.c_str(), name.c_str(), value.data(), value.size());
  return size >= 0 && fsetxattr(descriptor, name.c_str(), value.data(), size, 0) == 0;
}

}  // namespace

std::vector<std::string> copy_attributes(const std::string& path, int descriptor) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return {};
  std::vector<std::string> lost;
  mode_t mode = old.st_mode & ALLPERMS;
  // First, since a change of owner clears capabilities and set-id bits.
  if (fchown(descriptor, -1, old.st_gid) != 0) {
    lost.emplace_back("group");
    mode &= ~S_ISGID;
  }
  if (fchown(descriptor, old.st_uid, -1) != 0) {
    lost.emplace_back("owner");
    mode &= ~S_ISUID;
  }
  fremovexattr(descriptor, "system.posix_acl_access");  // what the folder gave the new file
  fchmod(descriptor, S_IRUSR | S_IWUSR);
  for (const std::string& name : attribute_names(path)) {
    if (!copy_attribute(path, name, descriptor)) lost.push_back(name);
  }
  if (fchmod(descriptor, mode) != 0 || mode != (old.st_mode & ALLPERMS)) lost.emplace_back("mode");
  return lost;
}

}  // namespace temper::support
