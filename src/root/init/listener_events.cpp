#include "root/init/listener_events.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "lib/base/cgroup.h"
#include "lib/base/files.h"

namespace agentuser::root::init {
namespace {

int call_bpf(bpf_cmd command, void* request, std::size_t size) {
  return static_cast<int>(::syscall(SYS_bpf, command, request, size));
}

Fd load_program(int ring) {
  constexpr std::uint8_t kRead = BPF_LDX | BPF_MEM | BPF_W;
  constexpr std::uint8_t kSet = BPF_ALU64 | BPF_MOV;
  const std::array<bpf_insn, 16> program{{
      // Go on only for listen(), and for a socket that stops listening.
      {kRead, BPF_REG_2, BPF_REG_1, offsetof(bpf_sock_ops, op), 0},
      {BPF_JMP | BPF_JEQ, BPF_REG_2, 0, 3, BPF_SOCK_OPS_TCP_LISTEN_CB},
      {BPF_JMP | BPF_JNE, BPF_REG_2, 0, 11, BPF_SOCK_OPS_STATE_CB},
      {kRead, BPF_REG_2, BPF_REG_1, offsetof(bpf_sock_ops, args), 0},
      {BPF_JMP | BPF_JNE, BPF_REG_2, 0, 9, BPF_TCP_LISTEN},
      // Ask to be called when this socket changes its state.
      {kSet, BPF_REG_2, 0, 0, BPF_SOCK_OPS_STATE_CB_FLAG},
      {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_sock_ops_cb_flags_set},
      // Write no bytes from the stack. The ring's address takes two instructions.
      {BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, ring},
      {},
      {kSet | BPF_X, BPF_REG_2, BPF_REG_10, 0, 0},
      {BPF_ALU64 | BPF_ADD, BPF_REG_2, 0, 0, -8},
      {kSet, BPF_REG_3, 0, 0, 0},
      {kSet, BPF_REG_4, 0, 0, 0},
      {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_ringbuf_output},
      // Let the call succeed.
      {kSet, BPF_REG_0, 0, 0, 1},
      {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
  }};
  bpf_attr load;
  std::memset(&load, 0, sizeof load);
  load.prog_type = BPF_PROG_TYPE_SOCK_OPS;
  load.insn_cnt = program.size();
  load.insns = reinterpret_cast<std::uintptr_t>(program.data());
  load.license = reinterpret_cast<std::uintptr_t>("");
  return Fd(call_bpf(BPF_PROG_LOAD, &load, sizeof load));
}

}  // namespace

// The program is fixed, changes no traffic and tells nothing but that it ran. It goes with the
// slice.
Fd open_listener_events() {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.map_type = BPF_MAP_TYPE_RINGBUF;
  request.max_entries = static_cast<std::uint32_t>(::getpagesize());
  Fd ring(call_bpf(BPF_MAP_CREATE, &request, sizeof request));
  const Fd program = load_program(ring.get());
  const Fd slice = open_file(parent_path(Cgroup::own().directory()), O_RDONLY | O_DIRECTORY);
  std::memset(&request, 0, sizeof request);
  request.target_fd = static_cast<std::uint32_t>(slice.get());
  request.attach_bpf_fd = static_cast<std::uint32_t>(program.get());
  request.attach_type = BPF_CGROUP_SOCK_OPS;
  request.attach_flags = BPF_F_ALLOW_MULTI;
  return call_bpf(BPF_PROG_ATTACH, &request, sizeof request) == 0 ? std::move(ring) : Fd();
}

}  // namespace agentuser::root::init
