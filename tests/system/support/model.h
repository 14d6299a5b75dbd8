// The real agent programs, and the scripted model server that they talk to.
#pragma once

#include <sstream>

#include "support/lab.h"

namespace agentuser::lab {

inline constexpr auto kProviderAddress = "198.51.100.80";

struct Product {
  std::string program;
  std::string host;
  std::string variable;
  /// The flags for one task, with no questions asked.
  Arguments task;
  /// What its screen shows once it waits for a task.
  std::string prompt;
};

inline void PrintTo(const Product& product, std::ostream* stream) { *stream << product.program; }

inline const Product kClaude = {"claude",
                                "api.anthropic.com",
                                "ANTHROPIC_API_KEY",
                                {"-p", "greet", "--dangerously-skip-permissions"},
                                "shift+tab to cycle"};
inline const Product kCodex = {
    "codex", "api.openai.com", "OPENAI_API_KEY", {"exec", "greet"}, "Ask Codex to do anything"};
inline const Product kGemini = {"gemini",
                                "generativelanguage.googleapis.com",
                                "GEMINI_API_KEY",
                                {"-p", "greet", "--yolo"},
                                "Type your message"};
inline const Product kOpencode = {"opencode",
                                  "api.anthropic.com",
                                  "ANTHROPIC_API_KEY",
                                  {"run", "--model", "anthropic/claude-sonnet-4-5", "greet"},
                                  "Ask anything"};

inline Arguments model_server(const std::string& address, const std::string& port) {
  return {tool("node") / "bin/node",
          fs::path(kSource) / "tests/model-server/server.js",
          "--host",
          address,
          "--port",
          port};
}

/// The model server on the lab's internet, under a provider's name.
class Provider {
 public:
  /// Without `certified_as`, the certificate is for `host`.
  Provider(const std::string& host, const Arguments& flags = {},
           const std::string& certified_as = {})
      : name_(host, {kProviderAddress}),
        server_(start(certificate_for({certified_as.empty() ? host : certified_as}), flags)) {}

  [[nodiscard]] std::string requests() const { return server_.so_far().out; }
  /// The server's own count of the input and the output tokens of all its replies.
  [[nodiscard]] std::pair<int, int> tokens() const {
    std::pair<int, int> sum;
    std::istringstream lines(requests());
    for (std::string line; std::getline(lines, line);) {
      if (line.find(R"("tokens":)") == line.npos) continue;
      const Json counted = Json::parse(line).at("tokens");
      sum = {sum.first + counted.at("input").get<int>(),
             sum.second + counted.at("output").get<int>()};
    }
    return sum;
  }

 private:
  static Process start(const Certificate& tls, const Arguments& flags) {
    const Arguments all = concat({"--certificate", tls.certificate, "--key", tls.key}, flags);
    return serve(internet(), 8443, concat(model_server(kProviderAddress, "8443"), all));
  }

  DnsName name_;
  Process server_;
  // nginx listens on port 443 of every address there.
  Change redirection_{
      std::string(
          "nsenter --net=/run/netns/internet nft 'add table ip model; add chain ip model in "
          "{ type nat hook prerouting priority -100; }; add rule ip model in ip daddr ") +
          kProviderAddress + " tcp dport 443 dnat to " + kProviderAddress + ":8443'",
      "nsenter --net=/run/netns/internet nft delete table ip model"};
};

}  // namespace agentuser::lab
