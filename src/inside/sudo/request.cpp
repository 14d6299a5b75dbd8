#include "inside/sudo/request.h"

#include <getopt.h>

#include <array>

#include "lib/base/error.h"
#include "lib/base/locations.h"
#include "lib/base/process.h"
#include "lib/base/text.h"

namespace agentuser::inside::sudo {
namespace {

constexpr char kUsage[] =
    "sudo [-bEHins] [-D DIRECTORY] [-g GROUP] [-u USER] [NAME=VALUE...] COMMAND...";

// clang-format off
constexpr std::array<option, 20> kOptions{{
    {"askpass", no_argument, nullptr, 'A'},           {"background", no_argument, nullptr, 'b'},
    {"chdir", required_argument, nullptr, 'D'},       {"group", required_argument, nullptr, 'g'},
    {"help", no_argument, nullptr, 'h'},              {"list", no_argument, nullptr, 'l'},
    {"login", no_argument, nullptr, 'i'},             {"non-interactive", no_argument, nullptr, 'n'},
    {"preserve-env", optional_argument, nullptr, 'E'}, {"prompt", required_argument, nullptr, 'p'},
    {"remove-timestamp", no_argument, nullptr, 'K'},  {"reset-timestamp", no_argument, nullptr, 'k'},
    {"set-home", no_argument, nullptr, 'H'},          {"shell", no_argument, nullptr, 's'},
    {"stdin", no_argument, nullptr, 'S'},             {"user", required_argument, nullptr, 'u'},
    {"validate", no_argument, nullptr, 'v'},          {"version", no_argument, nullptr, 'V'}}};
// clang-format on

void take_option(Request& request, int letter, const char* value) {
  switch (letter) {
    case 'u':
      request.user = value;
      break;
    case 'g':
      request.group = value;
      break;
    case 'D':
      request.directory = value;
      break;
    case 'H':
      request.sets_home = true;
      break;
    case 's':
      request.wants_shell = true;
      break;
    case 'i':
      request.wants_login = true;
      break;
    case 'b':
      request.in_background = true;
      break;
    case 'E':
      if (value == nullptr) request.keeps_environment = true;
      if (value != nullptr) std::ranges::copy(split(value, ','), std::back_inserter(request.kept));
      break;
    case 'v':
    case 'k':
    case 'K':
      request.may_do_nothing = true;
      break;
    case 'l':
      request.text = "(ALL : ALL) NOPASSWD: ALL";
      break;
    case 'V':
      request.text = std::string("sudo of agentuser ") + kVersion;
      break;
    case 'h':
      request.text = std::string("usage: ") + kUsage;
      break;
    default:
      break;  // The others are about asking for a password.
  }
}

}  // namespace

Request parse_request(const std::vector<std::string>& arguments) {
  Request request;
  const std::vector<char*> strings = c_strings(arguments);
  const int count = static_cast<int>(arguments.size());
  ::opterr = ::optind = 0;
  for (;;) {
    const auto word = static_cast<std::size_t>(std::max(::optind, 1));
    const int letter =
        ::getopt_long(count, strings.data(), "+AbD:Eg:HhiKklnp:Ssu:Vv", kOptions.data(), nullptr);
    if (letter == '?')
      throw Error("the sudo in this sandbox cannot use " + arguments.at(word), kUsage);
    if (letter != -1) {
      take_option(request, letter, ::optarg);
      continue;
    }
    // Options may follow an assignment, but not "--".
    const auto next = static_cast<std::size_t>(::optind);
    if (next >= arguments.size() || next != word) break;
    const std::size_t equals = arguments[next].find('=');
    if (equals == 0 || equals >= arguments[next].find('/')) break;
    request.assignments.push_back(arguments[next]);
    ++::optind;
  }
  request.command.assign(arguments.begin() + std::min(::optind, count), arguments.end());
  if (request.command.empty() && !request.wants_shell && !request.wants_login && !request.text &&
      !request.may_do_nothing) {
    throw Error("no command was given", kUsage);
  }
  return request;
}

std::string shell_line(const std::vector<std::string>& command) {
  std::vector<std::string> quoted;
  for (const std::string& word : command) {
    std::string text = "\"";
    for (const char letter : word) {
      if (letter == '"' || letter == '\\' || letter == '`') text += '\\';
      if (letter == '(' && text.ends_with('$')) text.insert(text.size() - 1, "\\");
      text += letter;
    }
    quoted.push_back(text + "\"");
  }
  return join(quoted, " ");
}

}  // namespace agentuser::inside::sudo
