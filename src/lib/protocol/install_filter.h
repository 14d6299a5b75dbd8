// In a header, because the PAM module links no library of ours.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>

namespace agentuser::inline protocol {

/// Applies the program in `file` to the calling thread for good. Set no_new_privs first.
[[nodiscard]] inline bool install_filter(int file) noexcept {
  std::array<sock_filter, BPF_MAXINSNS> instructions{};
  const ssize_t size = ::pread(file, instructions.data(), sizeof instructions, 0);
  if (size <= 0) return false;
  const sock_fprog program{
      static_cast<unsigned short>(static_cast<std::size_t>(size) / sizeof(sock_filter)),
      instructions.data()};
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0;
}

}  // namespace agentuser::inline protocol
