#include "root/accounts/ssh_key.h"

#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/text.h"

namespace agentuser::root::accounts {

std::string canonical_public_key(std::string_view line) {
  constexpr std::size_t kMaxKeyBytes = 8192;
  constexpr std::string_view kTypeLetters = "abcdefghijklmnopqrstuvwxyz0123456789-@.";
  constexpr std::string_view kBase64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  const auto fields = words(line.substr(0, kMaxKeyBytes));
  if (line.size() > kMaxKeyBytes || fields.size() < 2 ||
      !(fields[0].starts_with("ssh-") || fields[0].starts_with("ecdsa-") ||
        fields[0].starts_with("sk-")) ||
      fields[0].find_first_not_of(kTypeLetters) != std::string::npos ||
      fields[1].find_first_not_of(kBase64) != std::string::npos) {
    throw Error("the ssh key is not an OpenSSH public key",
                "remove ~/.ssh/agentuser_ed25519 and its .pub file, and a new pair is made",
                ErrorKind::kInvalid);
  }
  return fields[0] + " " + fields[1];
}

void set_authorized_key(uid_t agent, const std::string& key) {
  const std::string file = join_path(kKeysDirectory, std::to_string(agent));
  if (key.empty()) return remove_file(file);
  replace_file(file, key + "\n", 0644);
}

}  // namespace agentuser::root::accounts
