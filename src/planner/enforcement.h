// Which of an agent's restrictions hold, and warnings about those that do not.
#pragma once

#include "lib/protocol/planner.h"

namespace agentuser::planner {

struct Enforcement {
  /// By restriction. For a running sandbox this is what the kernel says; for a stopped one, it is
  /// what a start would give.
  std::map<std::string, bool> enforced;
  std::vector<std::string> warnings;
};

Enforcement assess_enforcement(const ReportFacts& facts);

}  // namespace agentuser::planner
