#include "owner/toolchains/sign_in_script.h"

#include <fmt/format.h>

#include "lib/base/files.h"
#include "lib/base/text.h"
#include "lib/protocol/runtime_files.h"

namespace agentuser::owner::toolchains {
namespace {

// A sign-in that the agent made for itself wins, as its own secrets do. A program that renews its
// token may replace the link with a file, so a mark says that the file came from the shared one.
constexpr std::string_view kFindSignIn = R"(shared={shared}
token=$HOME/{file}
[ ! -e "$token.shared" ] || [ -s "$shared" ] || rm -f "$token" "$token.shared"
if [ -z "$AGENTUSER_SIGNING_IN" ] && [ -s "$shared" ] && {{ [ -e "$token.shared" ] || [ ! -s "$token" ]; }}; then
  {use}
  token=$shared
fi
signed_in=
[ ! -s "$token" ] || signed_in=1
has_key={keys}
{commands}
case $signed_in$has_key$AGENTUSER_SIGNING_IN/$1 in
  /--version | /--help | /-[hvV] | /auth | /login | /logout) ;;
  /*) echo "agentuser: {program} has no key and no sign-in. Outside, run: {login}, or: agentuser secret set --all {key}" >&2 ;;
esac
)";

constexpr std::string_view kLinkSignIn =
    R"(mkdir -p "${token%/*}" && : >"$token.shared" && ln -sf "$shared" "$token")";

}  // namespace

std::string with_sign_in(const std::string& preset, const presets::SignIn& sign_in,
                         const std::string& commands, bool is_shared) {
  const std::string directory = join_path(kSignInDirectory, preset);
  const std::string use = sign_in.variable.empty()
                              ? std::string(kLinkSignIn)
                              : "export " + sign_in.variable + "=" + shell_quote(directory);
  std::string keys;
  for (const std::string& key : sign_in.keys) keys += "${" + key + ":+1}";
  const std::string login =
      (is_shared ? "" : "agentuser modify $AGENTUSER_NAME --set sign_in=shared; ") +
      ("agentuser login " + preset);
  return fmt::format(
      kFindSignIn, fmt::arg("shared", shell_quote(join_path(directory, base_name(sign_in.file)))),
      fmt::arg("file", shell_quote(sign_in.file)), fmt::arg("use", use), fmt::arg("keys", keys),
      fmt::arg("commands", trim(commands)), fmt::arg("program", sign_in.command.front()),
      fmt::arg("login", login), fmt::arg("key", sign_in.keys.front()));
}

}  // namespace agentuser::owner::toolchains
