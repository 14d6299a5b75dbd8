// Everything that a system test needs. Write tests in namespace agentuser::lab.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <utility>

#include "support/eventually.h"
#include "support/matchers.h"
#include "support/network.h"
#include "support/person.h"
#include "support/terminal.h"
#include "support/user.h"
#include "support/workstation.h"

namespace agentuser::lab {

using namespace std::chrono_literals;

/// The checkout, read-only.
inline constexpr auto kSource = "/lab/source";

/// A change to the workstation, made by a script as root and undone by another however the test
/// ends. Declare it after the people, so that it is undone before their agents are destroyed.
class Change {
 public:
  Change(const std::string& make, std::string undo) : undo_(std::move(undo)) {
    root().sh(make).check();
  }
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;
  ~Change() { EXPECT_THAT(root().sh(undo_), Succeeds()); }

 private:
  std::string undo_;
};

}  // namespace agentuser::lab
