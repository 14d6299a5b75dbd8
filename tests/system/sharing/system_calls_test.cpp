// System calls whose result could depend on the way of sharing.
#include "sharing/sharing_lab.h"

namespace agentuser::lab {
namespace {

/// `attempt` gives "ok" or the name of the error.
constexpr char kOpenat2Prelude[] = R"(
import ctypes, errno, os, signal, struct, threading
from os import O_CLOEXEC, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_PATH, O_WRONLY
NO_XDEV, NO_SYMLINKS, BENEATH, IN_ROOT = 1, 4, 8, 16
libc = ctypes.CDLL(None, use_errno=True)
def call(*arguments):
    result = libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0: raise OSError(ctypes.get_errno(), '')
    return result
def openat2(path, flags=0, mode=0, resolve=0, at=-100):
    return call(437, at, path.encode(), struct.pack('QQQ', flags, mode, resolve), 24)
def attempt(*arguments, using=openat2, **named):
    try: os.close(using(*arguments, **named))
    except OSError as error: return errno.errorcode[error.errno]
    return 'ok'
)";

Arguments with_openat2(const std::string& script) {
  return {"python3", "-c", kOpenat2Prelude + script};
}

class SystemCalls : public EitherMode {};
INSTANTIATE_TEST_SUITE_P(, SystemCalls, testing::Values("acl", "mapped", "review"),
                         [](const auto& each) { return std::string(each.param); });

/// The modes in which the agent's files are, or become, the owner's.
class MappedCalls : public EitherMode {};
INSTANTIATE_TEST_SUITE_P(, MappedCalls, testing::Values("mapped", "review"),
                         [](const auto& each) { return std::string(each.param); });

TEST_P(SystemCalls, CopyingKeepsWhatItCanOfAnotherUsersFile) {
  const auto data = ada.write("data/set.csv", "1,2");
  const Agent agent = create({"--expose", data.parent_path()});
  EXPECT_THAT(agent.sh("cp -p /usr/bin/true t; ./t; cp -p " + data.string() + " u"), Succeeds());
  EXPECT_THAT(agent.sh("chown 0 t"), FailsWith("Operation not permitted"));
  EXPECT_THAT(agent.sh("touch v; chown ada v"), FailsWith("Operation not permitted"));
  if (std::string(GetParam()) == "review") ada.agentuser({"apply", "site"}).check();
  ada.agentuser({"destroy", "site", "--force"}).check();
  EXPECT_THAT(owner("stat -c %U:%G t u"), PrintsExactly("ada:ada\nada:ada\n"));
}

TEST_P(SystemCalls, Openat2AnswersAsItDoesOutside) {
  owner("mkdir sub; echo text >sub/file; ln -s sub/file link; ln -s loop loop").check();
  const Agent agent = create();
  const Arguments probe = with_openat2(R"(
sub = openat2('sub', O_PATH | O_DIRECTORY, resolve=BENEATH)
print(os.read(openat2('link'), 4), os.read(os.open('file', 0, dir_fd=sub), 4),
      os.read(openat2('/../file', at=sub, resolve=IN_ROOT), 4), attempt('/etc/passwd', at=999))
print(attempt('../link', at=sub), attempt('../link', at=sub, resolve=BENEATH),
      attempt('/etc/passwd', resolve=BENEATH), attempt('link', resolve=NO_SYMLINKS),
      attempt('/dev/shm', resolve=NO_XDEV), attempt('link', O_NOFOLLOW), attempt('loop'))
print(attempt('missing'), attempt(''), attempt('link', O_DIRECTORY), attempt('link', at=999),
      attempt('link', mode=0o644), attempt('link', resolve=1 << 40), attempt('x/' * 3000),
      attempt('link', O_CREAT | O_EXCL))
print(*(attempt(437, -100, *rest, using=call) for rest in [
    (b'link', bytes(24), 8), (b'link', bytes(32), 32), (b'link', bytes(31) + b'x', 32),
    (b'link', 0, 24), (0, bytes(24), 24)]))
print(os.get_inheritable(openat2('link')), os.get_inheritable(openat2('link', O_CLOEXEC)),
      os.get_blocking(openat2('link')), os.get_blocking(openat2('link', O_NONBLOCK)))
os.chdir('/tmp')
os.umask(0o027)
print(oct(os.fstat(openat2('.', os.O_TMPFILE | O_WRONLY, 0o666)).st_mode))
)");
  const auto answers = PrintsExactly(
      "b'text' b'text' b'text' ok\n"
      "ok EXDEV EXDEV ELOOP EXDEV ELOOP ELOOP\n"
      "ENOENT ENOENT ENOTDIR EBADF EINVAL EINVAL ENAMETOOLONG EEXIST\n"
      "EINVAL ok E2BIG EFAULT EFAULT\n"
      "True False True False\n"
      "0o100640\n");
  EXPECT_THAT(ada.run(probe, {.cwd = project}), answers);
  EXPECT_THAT(agent.run(probe), answers);
  EXPECT_THAT(agent.ssh(probe), answers);
}

TEST_P(SystemCalls, Openat2HasOnlyTheAgentsRights) {
  owner("echo text | tee open.cfg secret.cfg").check();
  const Agent agent = create({"--hide", "secret.cfg"});
  EXPECT_THAT(agent.run(with_openat2(R"(
print(attempt('open.cfg'), attempt('secret.cfg'), attempt('open.cfg', O_WRONLY),
      attempt('/etc/passwd', O_WRONLY), attempt('/run/agentuser/new', O_CREAT, 0o644))
)")),
              PrintsExactly("ok EACCES ok EACCES EACCES\n"));
}

TEST_P(SystemCalls, Openat2CreatesEachFileOnceAmidSignalsAndThreads) {
  EXPECT_THAT(create().run(with_openat2(R"(
signal.signal(signal.SIGALRM, lambda *_: None)
signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
results = set()
def create(name):
    for n in range(500): results.add(attempt(f'{name}{n}', O_CREAT | O_EXCL | O_WRONLY, 0o644))
threads = [threading.Thread(target=create, args=name) for name in 'abc']
for thread in threads: thread.start()
create('d')
for thread in threads: thread.join()
signal.setitimer(signal.ITIMER_REAL, 0)
print(results, len(os.listdir()))
)")),
              PrintsExactly("{'ok'} 2000\n"));
}

using AclCalls = Project;

TEST_F(AclCalls, AFileThatOpenat2MadeSetuidLosesTheBitBeforeItIsTheOwners) {
  const Agent agent = ada.create("site", {"--share", "acl", "--network", "none"});
  EXPECT_THAT(
      agent.run(with_openat2("print(oct(os.fstat(openat2('x', O_CREAT, 0o4700)).st_mode))")),
      Prints("0o1047"));
  ada.agentuser({"sync", "site"}).check();
  EXPECT_THAT(owner("find . -user ada -type f ! -perm /6000"), PrintsExactly("./x\n"));
}

TEST_P(MappedCalls, Openat2MakesNoSetuidOrSetgidFile) {
  const Agent agent = create();
  const Arguments probe = with_openat2(R"(
for mode in 0o755, 0o4755, 0o2755:
    print(attempt(f'file{mode}', O_CREAT | O_WRONLY, mode),
          attempt('.', os.O_TMPFILE | O_WRONLY, mode))
)");
  EXPECT_THAT(ada.run(probe, {.cwd = ada.mkdir("other")}), PrintsExactly("ok ok\nok ok\nok ok\n"));
  EXPECT_THAT(agent.run(probe), PrintsExactly("ok ok\nEPERM EPERM\nEPERM EPERM\n"));
  EXPECT_THAT(agent.ssh(probe), PrintsExactly("ok ok\nEPERM EPERM\nEPERM EPERM\n"));
  EXPECT_THAT(agent.sh("find . -type f -perm /6000"), PrintsExactly(""));
}

TEST_P(MappedCalls, Openat2DeclinesWhatOnlyTheCallerCanOpen) {
  const Agent agent = create();
  const Arguments probe = with_openat2(R"(
os.symlink('/proc/self', 'me')
os.mkfifo('fifo')
writer = os.open('fifo', os.O_RDWR)
print(attempt('/proc/self/status'), attempt('me/mem'), attempt('me/maps', O_PATH),
      attempt('me/exe'), attempt(f'/dev/fd/{writer}'), attempt('fifo'),
      attempt('me', O_PATH | O_NOFOLLOW), attempt('fifo', O_NONBLOCK))
libc.prctl(4, 0)  # PR_SET_DUMPABLE
print(attempt('.'))
)");
  EXPECT_THAT(ada.run(probe, {.cwd = ada.mkdir("other")}),
              PrintsExactly("ok ok ok ok ok ok ok ok\nok\n"));
  EXPECT_THAT(agent.run(probe),
              PrintsExactly("ENOSYS ENOSYS ENOSYS ENOSYS ENOSYS ENOSYS ENOSYS ok\nENOSYS\n"));
}

TEST_P(MappedCalls, Openat2DeclinesACallerInANestedSandbox) {
  const Agent agent = create({"--set", "sandbox.user_namespaces=true"});
  const Arguments probe = with_openat2("print(attempt('.'))");
  EXPECT_THAT(agent.run(probe), PrintsExactly("ok\n"));
  EXPECT_THAT(agent.run(concat({"unshare", "--map-current-user"}, probe)),
              PrintsExactly("ENOSYS\n"));
}

TEST_P(MappedCalls, TheAgentCannotTakeTheOpenersPlace) {
  const Agent agent = create();
  const Arguments listen = with_openat2(R"(
libc.prctl(38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
allow = ctypes.create_string_buffer(struct.pack('HBBI', 6, 0, 0, 0x7fff0000))
seccomp = {'x86_64': 317, 'aarch64': 277}[os.uname().machine]
print(attempt(seccomp, 1, 8, struct.pack('HP', 1, ctypes.addressof(allow)), using=call))
)");
  EXPECT_THAT(ada.run(listen), PrintsExactly("ok\n"));
  EXPECT_THAT(agent.run(listen), PrintsExactly("EPERM\n"));
  EXPECT_THAT(agent.sh("rm -f /run/agentuser/opener.socket"), FailsWith("Permission denied"));
  EXPECT_THAT(agent.sh("kill -STOP 1; kill -KILL 1"), Succeeds());
  EXPECT_THAT(agent.run(with_openat2("print(attempt('.'))")), PrintsExactly("ok\n"));
}

TEST_P(MappedCalls, TheOpenerServesALoginUntilItsLastProcessEnds) {
  const Agent agent = create();
  ada.write("src/site/late.py", std::string(kOpenat2Prelude) + R"(
open('/tmp/go').read()
print(attempt('.'))
)");
  agent.sh("mkfifo /tmp/go; setsid -f python3 late.py >/tmp/result 2>&1 </dev/null").check();
  agent.sh("echo >/tmp/go").check();
  EXPECT_TRUE(eventually([&] { return agent.sh("cat /tmp/result"); }, PrintsExactly("ok\n")));
  const std::string threads =
      "ls /proc/$(cat /run/agentuser/sandboxes/" + std::to_string(agent.uid()) + "/init.pid)/task";
  EXPECT_TRUE(eventually([&] { return root().sh(threads + " | wc -l"); }, PrintsExactly("1\n")));
}

TEST_P(MappedCalls, ALoginIsConfinedEvenIfTheOpenerIsOutOfReach) {
  const Agent agent = create();
  const Arguments probe = with_openat2("print(attempt('.'), attempt('x', O_CREAT, 0o4755))");
  EXPECT_THAT(agent.run(probe), PrintsExactly("ok EPERM\n"));
  root()
      .sh("rm /proc/$(cat /run/agentuser/sandboxes/" + std::to_string(agent.uid()) +
          "/init.pid)/root/run/agentuser/opener.socket")
      .check();
  EXPECT_THAT(agent.run(probe), PrintsExactly("ENOSYS ENOSYS\n"));
  EXPECT_THAT(agent.ssh(probe), PrintsExactly("ENOSYS ENOSYS\n"));
}

TEST_P(MappedCalls, OtherUsersFilesAreAsWritableAsForTheOwner) {
  root()
      .sh("install -m 644 /dev/null roots; install -m 666 /dev/null anyones;"
          "install -m 664 -g agentuser-agents /dev/null agents;"
          "install -m 664 -g ada /dev/null adas",
          {.cwd = project})
      .check();
  const Agent agent = create();
  for (const std::string name : {"anyones", "adas"}) {
    EXPECT_THAT(owner("echo >>" + name), Succeeds());
    EXPECT_THAT(agent.sh("echo >>" + name), Succeeds());
    EXPECT_THAT(agent.sh("chmod 777 " + name), FailsWith("Operation not permitted"));
  }
  for (const std::string name : {"roots", "agents"}) {
    EXPECT_THAT(owner("echo >>" + name), FailsWith("Permission denied"));
    EXPECT_THAT(agent.sh("echo >>" + name), FailsWith("Permission denied"));
  }
}

}  // namespace
}  // namespace agentuser::lab
