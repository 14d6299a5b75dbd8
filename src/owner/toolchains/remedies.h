// The reasons and commands with which the owner is told what a sandbox lacks. Items that share
// both are listed together.
#pragma once

#include "lib/protocol/left_out.h"

namespace agentuser::owner::toolchains {

/// Each method adds one item to `groups`.
struct Omissions {
  std::vector<LeftOut>& groups;
  const std::string& agent;

  void add(const std::string& item, const std::string& reason, const std::string& remedy) const {
    leave_out(groups, item, reason, remedy);
  }
  void to_expose(const std::string& path, const std::string& reason) const {
    add(path, reason, "agentuser modify " + agent + " --expose PATH");
  }
  void to_copy(const std::string& path, const std::string& reason) const {
    add(path, reason, "agentuser modify " + agent + " --copy PATH");
  }
  void to_set(const std::string& variable, const std::string& reason) const {
    add(variable, reason, "agentuser modify " + agent + " --set env.VARIABLE=VALUE");
  }
  void credential_in_variable(const std::string& variable) const {
    add(variable, "may hold a credential",
        "agentuser secret set " + agent + " VARIABLE; with --host HOST it stays outside");
  }
  void credential(const std::string& setting) const {
    add(setting, "may hold a credential",
        "write ${VARIABLE} in the credential's place, and run agentuser secret set " + agent +
            " VARIABLE");
  }
  void credential_in_file(const std::string& path) const {
    add(path, "may hold a credential, and what needs it will fail",
        "take the credential out, or run agentuser modify " + agent + " --copy PATH");
  }
  void proxy(const std::string& setting) const {
    add(setting, "names a proxy, and the sandbox's gateway makes its connections",
        "ask the administrator to set the proxy in the policy");
  }
  /// A parser's message is not passed on, because it may quote a credential.
  void unreadable(const std::string& path) const {
    add(path, "cannot be read, or is not valid", "correct the file; the next start reads it again");
  }
  void untrusted(const std::string& path) const {
    add(path, "lies where an agent can change it", "move it out of every agent's project");
  }
};

}  // namespace agentuser::owner::toolchains
