#include "root/sandbox/filter.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <functional>

#include "lib/base/credentials.h"
#include "lib/base/fd.h"
#include "lib/protocol/install_filter.h"

namespace agentuser::root::sandbox {
namespace {

using Probe = std::function<long()>;

/// The errno that `probe` gets in a child process, under the filter if there is one.
int errno_of(const Probe& probe, std::optional<FilterChoices> choices) {
  const Fd program = memory_file(compile_filter(choices.value_or(FilterChoices{})));
  const pid_t child = ::fork();
  if (child == 0) {
    forbid_new_privileges();
    if (choices && !SeccompProgram(program.get()).install()) ::_exit(255);
    ::_exit(probe() < 0 ? errno : 0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 255;
}

// The probes pass a bad descriptor or pointer, so where the filter allows one the kernel does
// nothing.
void expect_refused(const Probe& probe, int error, FilterChoices choices = {}) {
  EXPECT_NE(errno_of(probe, std::nullopt), error);
  EXPECT_EQ(errno_of(probe, choices), error);
}

TEST(Filter, RefusesTerminalInjectionWhateverTheHighBits) {
  for (const unsigned long request : {0UL + TIOCSTI, 0UL + TIOCLINUX, (1UL << 32U) | TIOCSTI}) {
    expect_refused([=] { return ::syscall(SYS_ioctl, -1, request, nullptr); }, EPERM);
  }
  EXPECT_EQ(errno_of([] { return ::ioctl(-1, TIOCGWINSZ, nullptr); }, FilterChoices{}), EBADF);
}

TEST(Filter, RefusesSetuidBitsByEveryCall) {
  expect_refused([] { return ::fchmod(-1, 04755); }, EPERM);
  expect_refused([] { return ::syscall(SYS_fchmodat, -1, "x", 04755); }, EPERM);
  expect_refused([] { return ::syscall(SYS_mknodat, -1, "x", S_IFREG | 04755, 0); }, EPERM);
  expect_refused([] { return ::openat(-1, "x", O_CREAT | O_WRONLY, 04755); }, EPERM);
  expect_refused([] { return ::openat(-1, "x", O_TMPFILE | O_WRONLY, 04755); }, EPERM);
  constexpr long kFchmodat2 = 452;
  EXPECT_EQ(errno_of([] { return ::syscall(kFchmodat2, -1, "x", 04755, 0); }, FilterChoices{}),
            ENOSYS);
}

TEST(Filter, RefusesSetgidBitsOnlyWhenAsked) {
  const Probe probe = [] { return ::fchmod(-1, 02755); };
  EXPECT_EQ(errno_of(probe, FilterChoices{}), EBADF);
  EXPECT_EQ(errno_of(probe, FilterChoices{.mapped = true}), EPERM);
}

long call_openat2() { return ::syscall(SYS_openat2, -1, "x", nullptr, 0); }

TEST(Filter, NeverLetsOpenat2ReachAMappedMount) {
  for (const bool nested : {false, true}) {
    EXPECT_EQ(errno_of(call_openat2, FilterChoices{.user_namespaces = nested}), EINVAL);
    expect_refused(call_openat2, ENOSYS, {.user_namespaces = nested, .mapped = true});
  }
}

TEST(Filter, RefusesAnotherListenerWhereTheOpenerHasOne) {
  const auto install = [](unsigned long flags) {
    return [flags] { return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, nullptr); };
  };
  expect_refused(install(SECCOMP_FILTER_FLAG_NEW_LISTENER), EPERM, {.mapped = true});
  EXPECT_EQ(errno_of(install(0), FilterChoices{.mapped = true}), EFAULT);
  EXPECT_EQ(errno_of(install(SECCOMP_FILTER_FLAG_NEW_LISTENER), FilterChoices{}), EFAULT);
}

TEST(Filter, SparesTheOpenerOnlyTheRuleForOpenat2) {
  EXPECT_FALSE(SeccompProgram(memory_file(compile_filter({})).get()).needs_opener());
  const SeccompProgram program(memory_file(compile_filter({.mapped = true})).get());
  EXPECT_TRUE(program.needs_opener());
  const auto as_opener = [&](const Probe& probe) {
    return errno_of([&] { return program.install_for_opener() ? probe() : 0; }, std::nullopt);
  };
  EXPECT_EQ(as_opener(call_openat2), EINVAL);
  EXPECT_EQ(as_opener([] { return ::fchmod(-1, 04755); }), EPERM);
}

TEST(Filter, IsNotInstalledFromAnEmptyFile) {
  const SeccompProgram program(memory_file({}).get());
  EXPECT_EQ(errno_of([&] { return program.install() ? 0 : -1; }, std::nullopt), EINVAL);
}

TEST(Filter, RefusesUserNamespacesUnlessAllowed) {
  // With a flag that the kernel rejects, so the result does not depend on the machine's settings.
  const Probe probe = [] { return ::unshare(CLONE_NEWUSER | CLONE_VFORK); };
  EXPECT_EQ(errno_of(probe, FilterChoices{}), EPERM);
  EXPECT_EQ(errno_of(probe, FilterChoices{.user_namespaces = true}), EINVAL);
  expect_refused([] { return ::syscall(SYS_clone3, nullptr, 0); }, ENOSYS);
}

TEST(Filter, WithPackagesAllowsOnlySetnsBesides) {
  const FilterChoices packages{.root = RootLevel::kPackages};
  const Probe enter = [] { return ::setns(-1, 0); };
  expect_refused(enter, EPERM);
  EXPECT_EQ(errno_of(enter, packages), EBADF);
  expect_refused([] { return ::fchmod(-1, 04755); }, EPERM, packages);
  expect_refused([] { return ::syscall(SYS_umount2, "/", -1); }, EPERM, packages);
  for (const int kind : {CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWNET, CLONE_NEWPID, CLONE_NEWIPC,
                         CLONE_NEWUTS, CLONE_NEWCGROUP, CLONE_NEWTIME}) {
    expect_refused([=] { return ::unshare(kind | CLONE_VFORK); }, EPERM, packages);
  }
}

TEST(Filter, WithContainersAllowsMountsAndSetuidBitsUnlessAMountIsMapped) {
  for (const Probe& probe : std::vector<Probe>{[] { return ::fchmod(-1, 04755); },
                                               [] { return ::syscall(SYS_umount2, "/", -1); }}) {
    EXPECT_EQ(errno_of(probe, FilterChoices{.root = RootLevel::kContainers}),
              errno_of(probe, std::nullopt));
    expect_refused(probe, EPERM, {.mapped = true, .root = RootLevel::kContainers});
    expect_refused(probe, EPERM,
                   {.user_namespaces = true, .mapped = true, .root = RootLevel::kPackages});
  }
}

TEST(Filter, AllowsOnlyTheSocketFamiliesOfDevelopment) {
  EXPECT_EQ(errno_of([] { return ::socket(AF_UNIX, SOCK_STREAM, 0); }, FilterChoices{}), 0);
  // With a type that the kernel rejects before it looks at the family.
  for (const long family : {0L + AF_VSOCK, 0L + AF_ALG, (1L << 32U) | AF_VSOCK}) {
    expect_refused([=] { return ::syscall(SYS_socket, family, -1, 0); }, EAFNOSUPPORT);
  }
}

#ifdef __x86_64__
TEST(Filter, CoversThe32BitAbi) {
  const auto fchmod32 = [](long mode) {
    return [mode] {
      long result = 94;
      asm volatile("int $0x80"
                   : "+a"(result)
                   : "b"(-1L), "c"(mode)
                   : "memory", "r8", "r9", "r10", "r11");
      errno = static_cast<int>(-result);
      return result;
    };
  };
  if (errno_of(fchmod32(0755), std::nullopt) != EBADF)
    GTEST_SKIP() << "this kernel runs no 32-bit code";
  EXPECT_EQ(errno_of(fchmod32(0755), FilterChoices{}), EBADF);
  expect_refused(fchmod32(04755), EPERM);
}
#endif

}  // namespace
}  // namespace agentuser::root::sandbox
