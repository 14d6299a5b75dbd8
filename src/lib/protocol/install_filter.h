// In a header, because the PAM module links no library of ours.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstring>

namespace agentuser::inline protocol {

/// Inside a sandbox whose filter starts with kOpenat2ToListener: where root sends each login's
/// listener, as the one descriptor of a one-byte message.
inline constexpr char kOpenerSocket[] = "/run/agentuser/opener.socket";

/// The start of a filter that leaves openat2 to the sandbox's opener. With no listener, the kernel
/// answers ENOSYS. The call has the same number in every ABI but x32, which the filter refuses.
inline constexpr std::array<sock_filter, 3> kOpenat2ToListener{{
    {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, SYS_openat2},
    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF},
}};

/// A sandbox's seccomp program. Installing it binds the calling thread for good, and needs
/// no_new_privs.
class SeccompProgram {
 public:
  /// If the file cannot be read, the program is empty and the kernel refuses to install it.
  explicit SeccompProgram(int file) noexcept {
    const ssize_t size = ::pread(file, instructions_.data(), sizeof instructions_, 0);
    if (size > 0) count_ = static_cast<std::size_t>(size) / sizeof(sock_filter);
  }

  [[nodiscard]] bool needs_opener() const noexcept {
    return std::memcmp(instructions_.data(), &kOpenat2ToListener, sizeof kOpenat2ToListener) == 0;
  }

  [[nodiscard]] bool install() const noexcept { return install_from(0, 0) == 0; }

  /// Returns the listener, or -1 if nothing was installed. Once the opener has taken up a call,
  /// only a fatal signal interrupts it, so a file is never created and the call then repeated.
  [[nodiscard]] int install_with_listener() const noexcept {
    return install_from(0,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
  }

  /// Allows openat2, so it is only for the process that holds the opener.
  [[nodiscard]] bool install_for_opener() const noexcept {
    return install_from(needs_opener() ? kOpenat2ToListener.size() : 0, 0) == 0;
  }

 private:
  [[nodiscard]] int install_from(std::size_t first, unsigned long flags) const noexcept {
    const sock_fprog program{static_cast<unsigned short>(count_ - first),
                             const_cast<sock_filter*>(&instructions_[first])};
    return static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
  }

  std::array<sock_filter, BPF_MAXINSNS> instructions_{};
  std::size_t count_ = 0;
};

}  // namespace agentuser::inline protocol
