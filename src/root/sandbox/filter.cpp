#include "root/sandbox/filter.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <initializer_list>
#include <memory>
#include <span>
#include <vector>

#include "lib/base/error.h"
#include "lib/base/fd.h"
#include "lib/protocol/install_filter.h"

namespace agentuser::root::sandbox {
namespace {

/// Kernel interfaces that development does not need, and that have been ways into the kernel.
// clang-format off
constexpr std::array kRefusedCalls{
    // Modules, other kernels, and the machine as a whole.
    "init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot",
    "acct", "quotactl", "quotactl_fd", "swapon", "swapoff", "syslog",
    // Watching, tracing, and opening files by other means than a path.
    "bpf", "fanotify_init", "lookup_dcookie", "open_by_handle_at", "perf_event_open", "userfaultfd",
    // Hardware ports and old execution modes.
    "ioperm", "iopl", "modify_ldt", "uselib", "vm86", "vm86old"};
// clang-format on

/// Namespaces do not separate keyrings.
constexpr std::array kKeyringCalls{"add_key", "keyctl", "request_key"};

/// A filter cannot see what these are asked to do. ENOSYS makes callers use the older call.
constexpr std::array kOpaqueCalls{"io_uring_enter", "io_uring_register", "io_uring_setup"};

constexpr std::array kNamespaceCalls{"fsconfig",   "fsmount",       "fsopen",     "fspick",
                                     "mount",      "mount_setattr", "move_mount", "open_tree",
                                     "pivot_root", "umount",        "umount2"};

class FilterBuilder {
 public:
  FilterBuilder() {
    if (!context_) throw Error("cannot start a seccomp filter");
    require(::seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
#ifdef __x86_64__
    require(::seccomp_arch_add(context_.get(), SCMP_ARCH_X86));
#endif
  }

  void refuse(const char* call, int error, std::initializer_list<scmp_arg_cmp> conditions = {}) {
    const int number = ::seccomp_syscall_resolve_name(call);
    if (number == __NR_SCMP_ERROR) throw Error(std::string("libseccomp does not know ") + call);
    require(::seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(static_cast<unsigned>(error)),
                                     number, static_cast<unsigned>(conditions.size()),
                                     conditions.begin()));
  }

  [[nodiscard]] std::string program() const {
    const Fd file = memory_file({});
    require(::seccomp_export_bpf(context_.get(), file.get()));
    check(::lseek(file.get(), 0, SEEK_SET), "read the seccomp filter");
    return read_all(file.get(), BPF_MAXINSNS * sizeof(sock_filter), "the seccomp filter");
  }

 private:
  static void require(int result) {
    if (result < 0) throw SystemError("cannot build the seccomp filter", -result);
  }

  std::unique_ptr<void, void (*)(scmp_filter_ctx)> context_{::seccomp_init(SCMP_ACT_ALLOW),
                                                            ::seccomp_release};
};

scmp_arg_cmp has_bits(unsigned argument, scmp_datum_t bits) {
  return {argument, SCMP_CMP_MASKED_EQ, bits, bits};
}

/// The kernel ignores the high half of an int argument, so the filter must too.
scmp_arg_cmp is_int(unsigned argument, scmp_datum_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, 0xffffffff, value};
}

void refuse_mode_bit(FilterBuilder& filter, scmp_datum_t bit) {
  for (const char* call : {"chmod", "fchmod", "creat", "mknod"})
    filter.refuse(call, EPERM, {has_bits(1, bit)});
  for (const char* call : {"fchmodat", "mknodat"}) filter.refuse(call, EPERM, {has_bits(2, bit)});
  for (const auto creates : {scmp_datum_t{O_CREAT}, scmp_datum_t{O_TMPFILE & ~O_DIRECTORY}}) {
    filter.refuse("open", EPERM, {has_bits(1, creates), has_bits(2, bit)});
    filter.refuse("openat", EPERM, {has_bits(2, creates), has_bits(3, bit)});
  }
}

/// Some families, such as vsock and Bluetooth, reach past a network namespace.
void refuse_other_socket_families(FilterBuilder& filter) {
  for (scmp_datum_t family = 0; family < AF_MAX; ++family) {
    if (family == AF_UNIX || family == AF_INET || family == AF_INET6 || family == AF_NETLINK)
      continue;
    filter.refuse("socket", EAFNOSUPPORT, {is_int(0, family)});
  }
  filter.refuse("socket", EAFNOSUPPORT, {{0, SCMP_CMP_GE, AF_MAX, 0}});
}

/// An agent with root enters its layer's namespaces, and there has the capability to make others.
void refuse_namespaces(FilterBuilder& filter, bool has_root) {
  for (const char* call : kNamespaceCalls) filter.refuse(call, EPERM);
  std::vector<scmp_datum_t> kinds{CLONE_NEWUSER};
  if (has_root) {
    kinds.insert(kinds.end(), {CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC, CLONE_NEWUTS,
                               CLONE_NEWCGROUP});
    filter.refuse("unshare", EPERM, {has_bits(0, CLONE_NEWTIME)});
  } else {
    filter.refuse("setns", EPERM);
  }
  for (const char* call : {"clone", "unshare"}) {
    for (const scmp_datum_t kind : kinds) filter.refuse(call, EPERM, {has_bits(0, kind)});
  }
  filter.refuse("clone3", ENOSYS);
}

std::string bytes_of(std::span<const sock_filter> instructions) {
  return {reinterpret_cast<const char*>(instructions.data()), instructions.size_bytes()};
}

/// The rules above were written for the calls of Linux 6.1. A newer one, such as fchmodat2, could
/// do what they forbid, so it does not exist here. Every x32 number is in that range too.
std::string newer_calls_refused() {
  constexpr std::array<sock_filter, 3> kInstructions{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JGT | BPF_K, 0, 1, SYS_set_mempolicy_home_node},
      {BPF_RET | BPF_K, 0, 0, SCMP_ACT_ERRNO(ENOSYS)},
  }};
  return bytes_of(kInstructions);
}

}  // namespace

std::string compile_filter(FilterChoices choices) {
  FilterBuilder filter;
  for (const char* call : kRefusedCalls) filter.refuse(call, EPERM);
  for (const char* call : kOpaqueCalls) filter.refuse(call, ENOSYS);
  filter.refuse("ioctl", EPERM, {is_int(1, TIOCSTI)});
  filter.refuse("ioctl", EPERM, {is_int(1, TIOCLINUX)});
  refuse_other_socket_families(filter);
  // Root does not rely on the planner to keep `containers` from a mapped mount.
  const bool has_engine = choices.root == RootLevel::kContainers && !choices.mapped;
  // An engine does without keyrings only on a kernel that has none.
  for (const char* call : kKeyringCalls) filter.refuse(call, has_engine ? ENOSYS : EPERM);
  if (!has_engine) refuse_mode_bit(filter, S_ISUID);
  if (choices.mapped) refuse_mode_bit(filter, S_ISGID);
  // A layer shows setuid files as the agent's, and an overlay of its own could copy one anywhere.
  const bool has_root = choices.root != RootLevel::kNone;
  if ((!choices.user_namespaces && !has_engine) || (has_root && choices.mapped))
    refuse_namespaces(filter, has_root);
  // openat2 passes its mode in a struct, which seccomp cannot read. Where the agent's files are its
  // own, the worst that it can make is a file that is setuid to the agent, until a hand-back.
  if (!choices.mapped) return newer_calls_refused() + filter.program();
  // The listener of a later filter would get the call instead of the opener, and could let it pass.
  filter.refuse("seccomp", EPERM, {has_bits(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)});
  return bytes_of(kOpenat2ToListener) + newer_calls_refused() + filter.program();
}

}  // namespace agentuser::root::sandbox
