#include "support/network.h"

#include <unistd.h>

#include <sstream>
#include <stdexcept>
#include <utility>

#include "support/eventually.h"

namespace agentuser::lab {
namespace {

constexpr auto kLabHosts = "/run/lab/hosts";

std::string unique_name() {
  static int count = 0;
  return std::to_string(::getpid()) + '-' + std::to_string(++count);
}

/// Gives `name` new addresses, and returns its old ones once the resolver has read the change.
Arguments replace_addresses(const std::string& name, const Arguments& addresses) {
  Arguments old;
  std::ostringstream hosts;
  std::istringstream entries(root().read(kLabHosts));
  for (std::string address, host; entries >> address >> host;) {
    if (host == name) {
      old.push_back(address);
    } else {
      hosts << address << ' ' << host << '\n';
    }
  }
  for (const auto& address : addresses) hosts << address << ' ' << name << '\n';
  root().write(kLabHosts, hosts.str());

  const auto logged = dns_log().size();
  root().run({"systemctl", "reload", "lab-dns.service"}).check();
  EXPECT_TRUE(eventually([&] { return dns_log().substr(logged); }, testing::HasSubstr(kLabHosts)));
  return old;
}

// A reload would let the old workers answer for a moment longer.
Result restart_web_server() {
  return root().run({"systemctl", "restart", "lab-web@internet.service"});
}

}  // namespace

const User& internet() {
  static const User user("root", {"nsenter", "--net=/run/netns/internet"});
  return user;
}

const User& lan() {
  static const User user("root", {"nsenter", "--net=/run/netns/lan"});
  return user;
}

Process serve(const User& user, int port, const Arguments& arguments, const Options& options) {
  auto server = user.start(arguments, options);
  const auto listens = [&] {
    return !user.run({"ss", "-Hltn", "sport = " + std::to_string(port)}).text().empty();
  };
  if (!eventually([&] { return listens() || !server.running(); }) || !server.running()) {
    throw std::runtime_error("the server does not listen:" +
                             testing::PrintToString(server.so_far()));
  }
  return server;
}

DnsName::DnsName(std::string name, const Arguments& addresses)
    : name_(std::move(name)), before_(replace_addresses(name_, addresses)) {}

DnsName::~DnsName() { move_to(before_); }

void DnsName::move_to(const Arguments& addresses) const { replace_addresses(name_, addresses); }

std::string dns_log() { return root().read("/run/lab/dns.log"); }

WebSite::WebSite(const std::string& configuration)
    : file_(root().write("/run/lab/internet/nginx.d/" + unique_name() + ".conf", configuration)) {
  if (restart_web_server().ok()) return;
  fs::remove(file_);
  restart_web_server();
  throw std::runtime_error("nginx refused the site:\n" +
                           root().read("/run/lab/internet/error.log"));
}

WebSite::~WebSite() {
  ::unlink(file_.c_str());
  EXPECT_TRUE(restart_web_server().ok());
}

std::string web_log() { return root().read("/run/lab/internet/access.log"); }

void publish_npm_package(const std::string& name, const std::string& members) {
  root()
      .sh(R"(mkdir -p npm/package && cd npm
             echo "{$MEMBERS \"name\": \"$NAME\", \"version\": \"1.0.0\", \"bin\": \"main.js\"}" >package/package.json
             printf '#!/usr/bin/env node\nconsole.log("greetings")\n' >package/main.js
             tar -czf "$NAME.tgz" package
             SUM=sha512-$(openssl sha512 -binary "$NAME.tgz" | base64 -w0) jq '
               .dist = {tarball: (env.REGISTRY + .name + ".tgz"), integrity: env.SUM} | .bin = {(.name): .bin}
               | {name, "dist-tags": {latest: .version}, versions: {(.version): .},
                  time: {(.version): "2020-01-01T00:00:00Z"}}' package/package.json >"$NAME")",
          {.cwd = kWebFiles,
           .env = {{"NAME", name}, {"MEMBERS", members}, {"REGISTRY", kNpmRegistry}}})
      .check();
}

Certificate certificate_for(const Arguments& names) {
  const fs::path directory = "/run/lab/certificates/" + unique_name();
  root().run(concat({"/lab/guest/certify", directory}, names)).check();
  return {directory / "certificate.pem", directory / "key.pem"};
}

void authorize_on_git_server(const std::string& public_key) {
  User("git").sh("cat >>authorized_keys", {.input = public_key + '\n'}).check();
}

}  // namespace agentuser::lab
