#include "record/procfs.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <map>

namespace temper::record {
namespace {

// The kernel's `struct procmap_query`, which asks for the next executable mapping from `address`
// on.
struct MappingQuery {
  uint64_t size = sizeof(MappingQuery);
  uint64_t wanted = 0x14;  // PROCMAP_QUERY_VMA_EXECUTABLE | PROCMAP_QUERY_COVERING_OR_NEXT_VMA
  uint64_t address = 0;
  support::AddressRange range;
  uint64_t permissions = 0;  // the low three bits are as for mmap
  uint64_t page_size = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  std::array<uint64_t, 3> name_and_build_id{};
};
constexpr unsigned long kQueryMapping = _IOWR('f', 17, MappingQuery);

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = 0; (end = text.find('\n')) != text.npos; text.remove_prefix(end + 1)) {
    lines.push_back(text.substr(0, end));
  }
  return lines;
}

// Takes a number, and the separator after it, off the front of `text`.
uint64_t take_number(std::string_view& text, int base) {
  uint64_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number, base).ptr;
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return number;
}

uint64_t second_number(std::string_view text) {
  take_number(text, 10);
  return take_number(text, 10);
}

perf::CodeMapping parse_mapping(std::string_view line) {
  perf::CodeMapping mapping{.range = {take_number(line, 16), take_number(line, 16)}};
  mapping.protection =
      PROT_EXEC | (line.at(0) == 'r' ? PROT_READ : 0) | (line.at(1) == 'w' ? PROT_WRITE : 0);
  mapping.flags = line.at(3) == 's' ? MAP_SHARED : MAP_PRIVATE;
  line = line.substr(5);
  mapping.offset = take_number(line, 16);
  mapping.device_major = take_number(line, 16);
  mapping.device_minor = take_number(line, 16);
  mapping.inode = take_number(line, 10);
  const size_t path = line.find_first_not_of(' ');
  mapping.path = path == line.npos
                     ? "//anon"  // as the kernel tells perf
                     : absl::StrReplaceAll(std::string(line.substr(path)), {{"\\012", "\n"}});
  return mapping;
}

}  // namespace

std::string proc_path(pid_t tid, std::string_view entry) {
  return fmt::format("/proc/{}/{}", tid, entry);
}

std::string read_whole(const std::string& path) {
  const support::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 16384> part;
  for (ssize_t size = 0; (size = read(file.get(), part.data(), part.size())) > 0;) {
    text.append(part.data(), size);
  }
  return text;
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::vector<int> numbered_entries(const std::string& folder) {
  std::vector<int> numbers;
  DIR* listing = opendir(folder.c_str());
  if (listing == nullptr) return numbers;
  while (const dirent* entry = readdir(listing)) {
    if (int number = 0; absl::SimpleAtoi(entry->d_name, &number)) numbers.push_back(number);
  }
  closedir(listing);
  return numbers;
}

std::optional<TaskStatus> read_status(pid_t tid) {
  const std::string text = read_whole(proc_path(tid, "status"));
  if (text.empty()) return std::nullopt;
  TaskStatus status;
  for (const std::string_view line : lines_of(text)) {
    const std::string_view key = line.substr(0, line.find(':'));
    std::string_view value = line.substr(std::min(key.size() + 2, line.size()));
    if (key == "Name") status.name = value;
    if (key == "State") status.state = value.at(0);
    if (key == "Tgid") status.pid = take_number(value, 10);
    if (key == "PPid") status.parent = take_number(value, 10);
    if (key == "TracerPid") status.tracer = take_number(value, 10);
    if (key == "Uid") status.effective_user = second_number(value);
    if (key == "Gid") status.effective_group = second_number(value);
    if (key == "CapPrm") status.capabilities = take_number(value, 16);
    if (key == "SigCgt") status.handled_signals = take_number(value, 16);
    if (key == "SigPnd") status.pending_signals = take_number(value, 16);
  }
  return status;
}

bool is_runnable(pid_t tid) {
  // The shorter path would add up the figures of every thread in the process.
  const std::string text = read_whole(proc_path(tid, fmt::format("task/{}/stat", tid)));
  return !text.empty() && text.compare(text.rfind(')'), 3, ") R") == 0;
}

uint64_t read_cpu_time(pid_t tid) {
  const std::string text = read_whole(proc_path(tid, "schedstat"));
  std::string_view figures = text;
  return take_number(figures, 10);
}

bool is_alive(pid_t tid) {
  const std::optional<TaskStatus> status = read_status(tid);
  return status && !status->is_dead();
}

bool has_live_thread(pid_t pid) {
  return is_alive(pid) || std::ranges::any_of(numbered_entries(proc_path(pid, "task")), is_alive);
}

std::vector<pid_t> ProcessTree::threads_under(pid_t pid) {
  // Not every kernel has /proc/PID/task/TID/children.
  std::map<pid_t, std::vector<pid_t>> children;
  for (const pid_t other : numbered_entries("/proc")) {
    const auto [parent, is_new] = parents_.try_emplace(other);
    if (is_new && other != getpid())
      parent->second = read_status(other).value_or(TaskStatus{}).parent;
    children[parent->second].push_back(other);
  }
  std::vector<pid_t> processes = {pid};
  std::vector<pid_t> threads;
  for (size_t next = 0; next < processes.size(); ++next) {
    const pid_t process = processes[next];
    for (const pid_t tid : numbered_entries(proc_path(process, "task"))) threads.push_back(tid);
    for (const pid_t child : std::exchange(children[process], {})) processes.push_back(child);
  }
  return threads;
}

std::vector<perf::CodeMapping> read_code_mappings(pid_t tid) {
  const std::string maps = read_whole(proc_path(tid, "maps"));
  std::vector<perf::CodeMapping> mappings;
  for (const std::string_view line : lines_of(maps)) {
    // The vsyscall page is listed, but is the kernel's, and no query finds it.
    if (line.at(line.find(' ') + 3) == 'x' && !line.ends_with("[vsyscall]")) {
      mappings.push_back(parse_mapping(line));
    }
  }
  return mappings;
}

bool still_has_code_mappings(pid_t tid, std::span<const perf::CodeMapping> mappings) {
  const support::Descriptor maps(open(proc_path(tid, "maps").c_str(), O_RDONLY | O_CLOEXEC));
  MappingQuery query;
  for (const perf::CodeMapping& known : mappings) {
    if (ioctl(maps.get(), kQueryMapping, &query) != 0 || query.range != known.range ||
        query.offset != known.offset || query.inode != known.inode ||
        query.device_major != known.device_major || query.device_minor != known.device_minor ||
        (query.permissions & PROT_WRITE) != (known.protection & PROT_WRITE)) {
      return false;
    }
    query.address = query.range.end;
  }
  return ioctl(maps.get(), kQueryMapping, &query) != 0 && errno == ENOENT;
}

}  // namespace temper::record
