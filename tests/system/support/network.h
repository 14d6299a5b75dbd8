// The lab's "internet" and "LAN". docs/testing.md lists their names, addresses and servers.
#pragma once

#include <string>

#include "support/user.h"

namespace agentuser::lab {

/// Root, in the network namespace behind the router. Every address of 198.51.100.0/24,
/// 203.0.113.0/24 and 2001:db8:100::/64 is its own. It shares the workstation's files.
const User& internet();
/// Root, in the namespace of the router, the resolver and the workstation's neighbours.
const User& lan();

/// Starts a server as `user`, and waits until something listens on TCP `port` in that user's
/// namespace.
[[nodiscard]] Process serve(const User& user, int port, const Arguments& arguments,
                            const Options& options = {});

/// A name in the lab's DNS, for as long as this object lives. It replaces a built-in name's
/// addresses.
class DnsName {
 public:
  DnsName(std::string name, const Arguments& addresses);
  DnsName(const DnsName&) = delete;
  DnsName& operator=(const DnsName&) = delete;
  ~DnsName();

  void move_to(const Arguments& addresses) const;

 private:
  std::string name_;
  Arguments before_;
};

/// The resolver's log since the lab booted. It has a line "query[A] NAME from ADDRESS" for each
/// query.
std::string dns_log();

/// More configuration for the internet's nginx, such as a `server` block, for as long as this
/// object lives.
class WebSite {
 public:
  explicit WebSite(const std::string& configuration);
  WebSite(const WebSite&) = delete;
  WebSite& operator=(const WebSite&) = delete;
  ~WebSite();

 private:
  fs::path file_;
};

/// The requests that the internet's nginx has served, as "SERVER-ADDRESS HOST REQUEST" lines.
std::string web_log();

/// What is put here is served as /files/NAME.
inline constexpr auto kWebFiles = "/lab/web/files";
/// Publishes an npm package whose one program has its name and prints "greetings". `members` are
/// more lines of its package.json, each ended by a comma.
void publish_npm_package(const std::string& name, const std::string& members = "");
inline constexpr auto kNpmRegistry = "http://www.example.org/files/npm/";
/// The workstation trusts this authority. Node needs it named in NODE_EXTRA_CA_CERTS.
inline constexpr auto kAuthority = "/usr/local/share/ca-certificates/agentuser-lab.crt";

struct Certificate {
  fs::path certificate;
  fs::path key;
};
Certificate certificate_for(const Arguments& names);

/// Lets a public key log in as `git` on the lab's ssh servers. That account's home is /lab/git.
void authorize_on_git_server(const std::string& public_key);

}  // namespace agentuser::lab
