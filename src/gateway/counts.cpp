#include "gateway/counts.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "lib/base/files.h"

namespace agentuser::gateway {
namespace {

Fd open_counts() {
  Fd file(::open(kGatewayCountsMount, O_RDWR | O_CLOEXEC));
  // The unit that an earlier release made has no such file. Root gives it no budget and no group's
  // key.
  const bool is_absent = !file && (errno == ENOENT || errno == EACCES || errno == EROFS);
  if (is_absent) return memory_file(std::string(sizeof(GatewayCounts), '\0'));
  check(file.get(), "open", kGatewayCountsMount);
  return file;
}

}  // namespace

Counts::Counts(std::string gateway_directory)
    : directory_(std::move(gateway_directory)),
      file_(open_counts()),
      totals_(static_cast<GatewayCounts*>(::mmap(
          nullptr, sizeof(GatewayCounts), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0))) {
  if (totals_ == MAP_FAILED) throw_errno("map", kGatewayCountsMount);
}

void Counts::add(Traffic traffic) {
  totals_->bytes_sent += traffic.sent;
  totals_->bytes_received += traffic.received;
}

void Counts::add(keys::Tokens tokens) {
  totals_->input_tokens += tokens.input;
  totals_->output_tokens += tokens.output;
  // This wakes the daemon, which lowers the allowances of the owner's other agents.
  ::futimens(file_.get(), nullptr);
}

std::optional<Allowance> Counts::allowance() const {
  const std::string path = join_path(directory_, kAllowanceName);
  const auto text = read_file_if_present(path);
  if (!text) return std::nullopt;
  return decode_json<Allowance>(parse_json(*text, path), Strings::kPlain);
}

}  // namespace agentuser::gateway
