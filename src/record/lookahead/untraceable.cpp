#include "record/lookahead/untraceable.h"

#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cerrno>

#include "elf/binary.h"
#include "support/error.h"

namespace temper::record {
namespace {

// mov eax, SYS_execve; syscall; hlt
constexpr uint64_t kExecute = 0xf4'050f'000000'00'b8 | SYS_execve << 8;

uint64_t address_of_exec_path(pid_t pid) {
  const std::string vector = read_whole(proc_path(pid, "auxv"));
  for (support::Reader in(support::as_bytes(vector), "auxv"); !in.at_end();) {
    const auto entry = in.read<Elf64_auxv_t>();
    if (entry.a_type == AT_EXECFN) return entry.a_un.a_val;
  }
  return 0;
}

std::string read_string(const StoppedThread& thread, uint64_t address) {
  std::string text;
  while (const char next = static_cast<char>(thread.peek(address + text.size()).value_or(0))) {
    text += next;
  }
  return text;
}

// The path given to exec may have been a script's, or that of a descriptor which is now closed.
uint64_t address_of_program_path(const StoppedThread& thread) {
  const pid_t pid = thread.tid();
  const uint64_t given = address_of_exec_path(pid);
  const std::string path = read_string(thread, given);
  const std::string folder = proc_path(pid, path.starts_with('/') ? "root" : "cwd/");
  if (FileVersion::of(folder + path).is_same_file(FileVersion::of(proc_path(pid, "exe")))) {
    return given;
  }
  const auto words = std::bit_cast<std::array<uint64_t, 2>>(std::to_array("/proc/self/exe\0"));
  const uint64_t below_stack = thread.general().rsp - sizeof words;
  thread.poke(below_stack, words[0]);
  thread.poke(below_stack + 8, words[1]);
  return below_stack;
}

bool names_sanitizer_library(std::string_view text) {
  constexpr std::array kLibraries = {"libasan.so", "liblsan.so", "libclang_rt.asan"};
  return std::ranges::any_of(kLibraries, [&](auto name) { return text.find(name) != text.npos; });
}

bool has_leak_checker(const std::string& path) try {
  const elf::Binary program = elf::Binary::open(path);
  const auto text_of = [&](std::string_view name) {
    const elf::Section* section = program.find_section(name);
    return section == nullptr ? "" : support::as_text(program.contents(*section));
  };
  // A runtime that is linked in starts from .preinit_array, which few other programs have.
  return names_sanitizer_library(text_of(".dynstr")) ||
         (!text_of(".preinit_array").empty() &&
          text_of(".rodata").find("LeakSanitizer") != std::string_view::npos);
} catch (const support::Error&) {
  return false;
}

}  // namespace

bool lost_privilege(const TaskStatus& after_exec) {
  const std::string path = proc_path(after_exec.pid, "exe");
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return errno == EACCES;  // unreadable, so it may have
  const bool has_capabilities = getxattr(path.c_str(), "security.capability", nullptr, 0) > 0;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != after_exec.effective_user) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != after_exec.effective_group) ||
         (has_capabilities && after_exec.capabilities == 0);
}

bool arrange_second_exec(StoppedThread& thread) {
  // A new stack holds argc, then argv and the environment, each closed by a null.
  user_regs_struct call = thread.general();
  const std::optional<uint64_t> argument_count = thread.peek(call.rsp);
  if (!thread.is_64_bit() || !argument_count || !thread.poke(call.rip, kExecute)) return false;
  call.rdi = address_of_program_path(thread);
  call.rsi = call.rsp + 8;
  call.rdx = call.rsi + 8 * (*argument_count + 1);
  thread.set_general(call);
  return true;
}

bool LeakCheckers::includes(pid_t pid) {
  const std::string path = proc_path(pid, "exe");
  const auto [entry, is_new] = programs_.try_emplace(FileVersion::of(path));
  if (is_new) entry->second = has_leak_checker(path);
  // The runtime may also come through LD_PRELOAD.
  return entry->second || names_sanitizer_library(read_whole(proc_path(pid, "environ")));
}

bool LeakCheckers::is_starting_check(const StoppedThread& thread) {
  return thread.system_call() == SYS_clone && (thread.general().rdi & CLONE_UNTRACED) != 0;
}

}  // namespace temper::record
