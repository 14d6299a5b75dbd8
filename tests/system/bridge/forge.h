// A git server on the lab's internet that wants a key over ssh and a token over HTTPS.
#pragma once

#include "support/lab.h"

namespace agentuser::lab {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

inline constexpr char kToken[] = "the-owners-token-5c1e";

enum class Transport { kSsh, kHttps };

inline void PrintTo(Transport transport, std::ostream* stream) {
  *stream << (transport == Transport::kSsh ? "ssh" : "https");
}

/// Has the repositories "app" and "secret", each with one commit on main.
class Forge {
 public:
  Forge() {
    git_.sh(R"(for name in app secret; do
                 git init -q --bare -b main "forge/$name.git"
                 git clone -q "forge/$name.git" "forge/$name" 2>/dev/null
                 (cd "forge/$name"; echo "$name" >README; git add .; git commit -qm Start; git push -q origin HEAD:main)
               done)",
            {.env = kTeammate})
        .check();
  }

  static std::string url(Transport transport, const std::string& name) {
    return transport == Transport::kSsh ? "git@git.example.org:forge/" + name + ".git"
                                        : "https://git.example.org/forge/" + name + ".git";
  }

  /// Runs a script on the server, in a teammate's clone of "app".
  Result as_teammate(const std::string& script) const {
    return git_.sh(script, {.cwd = "forge/app", .env = kTeammate});
  }
  /// Every ref and every LFS object.
  [[nodiscard]] std::string contents() const {
    return git_
        .sh("for name in app secret; do git -C forge/$name.git for-each-ref; done; ls forge/lfs")
        .text();
  }

 private:
  static inline const Environment kTeammate{
      {"GIT_AUTHOR_NAME", "bob"}, {"GIT_COMMITTER_NAME", "bob"}, {"EMAIL", "bob@example.org"}};

  static std::string site() {
    const Certificate tls = certificate_for({"git.example.org"});
    return "server { listen 443 ssl; server_name git.example.org; ssl_certificate " +
           tls.certificate.string() + "; ssl_certificate_key " + tls.key.string() + R"(;
      client_max_body_size 0; auth_basic forge; auth_basic_user_file /run/forge/passwords;
      location ~ /info/lfs/ { proxy_pass http://127.0.0.1:8101; proxy_set_header Host $host; }
      location / {
        include /etc/nginx/fastcgi_params;
        fastcgi_param SCRIPT_FILENAME /usr/lib/git-core/git-http-backend;
        fastcgi_param GIT_PROJECT_ROOT /lab/git; fastcgi_param GIT_HTTP_EXPORT_ALL 1;
        fastcgi_param PATH_INFO $uri; fastcgi_pass unix:/run/forge/cgi;
      } })";
  }

  static Arguments as_git(const Arguments& command) {
    return concat(
        {"setpriv", "--reuid=git", "--regid=git", "--clear-groups", "env", "HOME=/lab/git"},
        command);
  }

  static Process start_cgi() {
    Process server =
        root().start(as_git({"/usr/sbin/fcgiwrap", "-c", "2", "-s", "unix:/run/forge/cgi"}));
    EXPECT_TRUE(eventually(
        [] {
          return root().run({"chmod", "0666", "/run/forge/cgi"});
        },
        Succeeds()));
    return server;
  }

  User git_{"git"};
  // A server over ssh tells git-lfs where its objects are, and gives it a token for them.
  Change files_{std::string("token=") + kToken + R"SH(
      install -d -o git /run/forge /lab/git/forge /lab/git/forge/lfs
      echo "ada:{PLAIN}$token" >/run/forge/passwords
      echo '#!/bin/sh' >/usr/local/bin/git-lfs-authenticate
      cat >>/usr/local/bin/git-lfs-authenticate <<END
echo '{"href": "https://git.example.org/'\$1'/info/lfs", "header": {"Authorization": "Basic $(printf ada:$token | base64)"}}'
END
      chown git /usr/local/bin/git-lfs-authenticate; chmod 0500 /usr/local/bin/git-lfs-authenticate)SH",
                "rm -r /lab/git/forge /run/forge /usr/local/bin/git-lfs-authenticate"};
  Process cgi_ = start_cgi();
  Process lfs_ = serve(
      internet(), 8101,
      as_git({fs::path(kSource) / "tests/system/bridge/lfs-server", "8101", "/lab/git/forge/lfs"}));
  WebSite site_{site()};
};

/// Starts an ssh-agent that has the only copy of a key to the forge, as a login would.
inline Process start_ssh_agent(Person& owner, const std::string& name) {
  const fs::path socket = owner.home() / name;
  Process agent = owner.start({"ssh-agent", "-D", "-a", socket});
  agent.wait_for_output("Agent pid");
  owner.set_env("SSH_AUTH_SOCK", socket);
  authorize_on_git_server(
      owner.sh("ssh-keygen -q -t ed25519 -N '' -f key; ssh-add -q key; cat key.pub; rm key key.pub")
          .text());
  return agent;
}

inline void store_token(const Person& owner) {
  owner.write(".git-credentials", std::string("https://ada:") + kToken + "@git.example.org\n",
              0600);
  owner.sh("git config --global credential.helper store").check();
}

inline std::string bridge_log(const Agent& agent) {
  std::string lines;
  for (const Json& event : agent.log()) {
    if (event.at("event") == "bridge") lines += event.at("message").get<std::string>() + "\n";
  }
  return lines;
}

}  // namespace agentuser::lab
