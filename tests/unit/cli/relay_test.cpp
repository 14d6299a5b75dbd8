// The relay against the real supervisor, with no PAM and no sandbox between them.
#include "cli/terminal/login_relay.h"
#include "lib/base/capture.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "inside/supervisor/supervisor.h"
#include "lib/base/files.h"
#include "lib/base/process.h"
#include "lib/base/unix_socket.h"
#include "lib/protocol/error_reply.h"
#include "lib/protocol/login_request.h"

namespace agentuser::cli::terminal {
namespace {

/// Runs `body` in a child, whose exit status is its result, or 125 if it throws.
template <typename Body>
pid_t fork_to(const Body& body) {
  const pid_t pid = check(::fork(), "fork");
  if (pid != 0) return pid;
  try {
    ::_exit(body());
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, describe(error));
    ::_exit(125);
  }
}

int status_of(pid_t pid) {
  int status = 0;
  ::waitpid(pid, &status, 0);
  return shell_status(status);
}

class RelayTest : public testing::Test {
 protected:
  RelayTest() { replace_file(shell_, "#!/bin/sh\nshift 2\nexec \"$@\"\n", 0755); }
  ~RelayTest() override { remove_file(shell_); }

  /// Starts both ends, with these as the caller's stdin, stdout and stderr.
  void start(const std::vector<std::string>& command, const std::array<int, 3>& streams) {
    const auto sockets = make_socket_pair();
    const auto keep_only = [](int socket) {
      ::dup2(socket, 3);
      ::closefrom(4);
      return 3;
    };
    session_ = fork_to([&] {
      inside::supervisor::serve_login(keep_only(sockets.first.get()), shell_);
      return 0;
    });
    caller_ = fork_to([&] {
      for (std::size_t i = 0; i < streams.size(); ++i) ::dup2(streams.at(i), static_cast<int>(i));
      return shell_status(relay_login(keep_only(sockets.second.get()), "/", command));
    });
  }

  [[nodiscard]] int finish() const {
    const int status = status_of(caller_);
    status_of(session_);
    return status;
  }

  Output relay(const std::vector<std::string>& command, const std::string& input = {}) {
    const std::array files{memory_file(input), memory_file(""), memory_file("")};
    start(command, {files[0].get(), files[1].get(), files[2].get()});
    const int status = finish();
    return {status, read_file(proc_path(files[1].get()), 1U << 24U),
            read_file(proc_path(files[2].get()))};
  }

  const std::string shell_ = testing::TempDir() + "relay-shell-" + std::to_string(::getpid());
  const Fd null_ = open_file("/dev/null", O_RDWR);
  pid_t session_ = 0;
  pid_t caller_ = 0;
};

TEST_F(RelayTest, CarriesEveryByteAndEndOfFile) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases every time.
  for (const std::size_t size : {0U, 1U, 4096U, 65537U, 3000000U}) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random());
    const Output output = relay({"/bin/cat"}, bytes);
    EXPECT_EQ(output.status, 0);
    EXPECT_TRUE(output.out == bytes) << size;
  }
}

TEST_F(RelayTest, KeepsTheStreamsApartAndReturnsTheStatus) {
  const Output output = relay({"/bin/sh", "-c", "echo out; echo err >/dev/stderr; exit 7"});
  EXPECT_EQ(output.status, 7);
  EXPECT_EQ(output.out, "out\n");
  EXPECT_EQ(output.err, "err\n");
  EXPECT_EQ(relay({"/bin/sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
}

TEST_F(RelayTest, KeepsTheOrderOfOutputAndErrorsThatShareAFile) {
  const Fd file = memory_file("");
  start({"/bin/sh", "-c", "echo 1; echo 2 >&2; echo 3; echo 4 >&2"},
        {null_.get(), file.get(), file.get()});
  EXPECT_EQ(finish(), 0);
  EXPECT_EQ(read_file(proc_path(file.get())), "1\n2\n3\n4\n");
}

TEST_F(RelayTest, CarriesALongCommandLine) {
  std::vector<std::string> command{"/bin/sh", "-c", "echo $# ${#1} \"$2\"", "sh"};
  command.insert(command.end(), {std::string(100000, 'x'), "a b\nc", ""});
  command.resize(20004, "0123456789");
  EXPECT_EQ(relay(command).out, "20000 100000 a b\nc\n");
}

TEST_F(RelayTest, PassesOnThatTheReaderHasGone) {
  Pipe output = make_pipe();
  start({"/usr/bin/yes"}, {null_.get(), output.write.get(), null_.get()});
  ASSERT_TRUE(wait_readable(output.read.get(), std::chrono::seconds(60)));
  output.read.reset();
  EXPECT_EQ(finish(), 128 + SIGPIPE);
}

TEST_F(RelayTest, LosesNothingWhenTheReaderIsLaterThanTheExit) {
  Pipe output = make_pipe();
  start({"/usr/bin/head", "-c", "100000", "/dev/zero"},
        {null_.get(), output.write.get(), null_.get()});
  output.write.reset();
  EXPECT_EQ(status_of(session_), 0);
  EXPECT_EQ(read_all(output.read.get(), 1U << 20U, "output").size(), 100000U);
  EXPECT_EQ(status_of(caller_), 0);
}

TEST_F(RelayTest, IsNotHeldOpenByABackgroundWriter) {
  EXPECT_EQ(relay({"/bin/sh", "-c", "while sleep 0.01; do echo more; done & exit 3"}).status, 3);
}

TEST_F(RelayTest, ReportsOutputThatCannotBeWritten) {
  const Fd full = open_file("/dev/full", O_WRONLY);
  start({"/bin/echo", "lost"}, {null_.get(), full.get(), null_.get()});
  EXPECT_EQ(finish(), 125);
}

TEST_F(RelayTest, ForwardsSignalsAndHangsUpWhenTheCallerDies) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    Pipe output = make_pipe();
    start({"/bin/sh", "-c", "trap 'exit 9' TERM HUP; echo ready; while :; do sleep 0.01; done"},
          {null_.get(), output.write.get(), null_.get()});
    ASSERT_TRUE(wait_readable(output.read.get(), std::chrono::seconds(60)));
    ::kill(caller_, signal);
    EXPECT_EQ(status_of(caller_), signal == SIGTERM ? 9 : 128 + SIGKILL);
    EXPECT_EQ(status_of(session_), 0);
  }
}

TEST(SessionProtocol, PassesOnlyTerminalAndLanguageVariables) {
  const auto sockets = make_socket_pair();
  send_login_request(sockets.first.get(),
                     {.environment = {"TERM=xterm", "LD_PRELOAD=x", "LC_ALL=C", "TERMINFO=/x"}});
  EXPECT_THAT(receive_login_request(sockets.second.get()).value().environment,
              testing::ElementsAre("TERM=xterm", "LC_ALL=C"));
}

TEST(SessionProtocol, RefusesAnOversizedOrMalformedRequest) {
  auto sockets = make_socket_pair();
  send_message(sockets.first.get(), MessageKind::kRequestEnd, "short");
  EXPECT_THROW(receive_login_request(sockets.second.get()), Error);
  const std::jthread sender([&sockets] {
    send_login_request(sockets.first.get(), {.command = {std::string(9U << 20U, 'x')}});
  });
  EXPECT_THROW(receive_login_request(sockets.second.get()), Error);
  sockets.second.reset();
}

TEST(SessionProtocol, DeliversTheLastWordsOfASessionThatReadNothing) {
  auto sockets = make_socket_pair();
  send_login_request(sockets.first.get(), {});
  send_message(sockets.second.get(), MessageKind::kFailure, describe(Error("frozen", "thaw it")));
  sockets.second.reset();
  const Error error =
      from_error_reply({.message = receive_message(sockets.first.get()).value().text});
  EXPECT_STREQ(error.what(), "frozen");
  EXPECT_EQ(error.next_step(), "thaw it");
}

}  // namespace
}  // namespace agentuser::cli::terminal
