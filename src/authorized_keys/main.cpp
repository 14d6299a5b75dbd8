// sshd's AuthorizedKeysCommand for agents. sftp and forwarding never reach the login shell, so it
// gives a key only when the PAM module is sure to run.
//
//   agentuser-keys UID      prints the key that may log in
//   agentuser-keys --check  says why no key would be given
#include <cstdio>

#include "authorized_keys/pam_stack.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::authorized_keys {
namespace {

std::optional<std::string> read_pam_file(const std::string& service) {
  if (service.starts_with('/')) return read_file_if_present(service);
  auto text = read_file_if_present("/etc/pam.d/" + service);
  return text ? text : read_file_if_present("/usr/lib/pam.d/" + service);
}

void print_key(std::string_view argument) {
  if (!path_exists(kPamModule))
    throw Error(std::string(kPamModule) + " is missing", "reinstall agentuser");
  // Without an ssh server there is no file of its own to check.
  const bool checking = argument == "--check";
  require_confining_stack(checking && !read_pam_file("sshd") ? "su" : "sshd", read_pam_file);
  if (checking) return;
  const auto uid = parse_integer<uid_t>(argument);
  if (!uid) throw Error("usage: agentuser-keys UID | --check");
  if (const auto key = read_file_if_present(join_path(kKeysDirectory, std::to_string(*uid)))) {
    std::printf("from=\"127.0.0.1,::1\",restrict,pty,port-forwarding %s\n",
                std::string(trim(*key)).c_str());
  }
}

}  // namespace
}  // namespace agentuser::authorized_keys

int main(int argc, char** argv) {
  using namespace agentuser;
  using namespace agentuser::authorized_keys;
  try {
    print_key(argc == 2 ? argv[1] : "");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", describe(error).c_str());
    return 1;
  }
}
