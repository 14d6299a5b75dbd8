// The gateway's running totals, which root reads, and the allowance that root gives in return.
#pragma once

#include "gateway/flood_filter.h"
#include "gateway/keys/usage_reader.h"
#include "lib/base/clock.h"
#include "lib/protocol/usage.h"

namespace agentuser::gateway {

class Counts {
 public:
  explicit Counts(std::string gateway_directory);

  void add(Traffic traffic);
  void add(keys::Tokens tokens);
  void note_denial() { totals_->last_denial = current_time().time_since_epoch().count(); }
  /// Empty while the agent has no budget.
  [[nodiscard]] std::optional<Allowance> allowance() const;
  [[nodiscard]] std::uint64_t tokens() const {
    return totals_->input_tokens + totals_->output_tokens;
  }

 private:
  std::string directory_;
  Fd file_;
  GatewayCounts* totals_;
};

}  // namespace agentuser::gateway
