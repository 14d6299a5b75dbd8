#include "bus/manager_api.h"

#include <array>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace agentuser {
namespace {

constexpr std::array<std::pair<ErrorKind, std::string_view>, 6> kBusErrorNames{{
    {ErrorKind::kFailed, "org.agentuser.Error.Failed"},
    {ErrorKind::kInvalid, "org.agentuser.Error.Invalid"},
    {ErrorKind::kNotFound, "org.agentuser.Error.NotFound"},
    {ErrorKind::kExists, "org.agentuser.Error.Exists"},
    {ErrorKind::kDenied, "org.agentuser.Error.Denied"},
    {ErrorKind::kNeedsPassword, "org.agentuser.Error.NeedsPassword"},
}};

}  // namespace

BusError to_bus_error(const std::exception& error) {
  BusError sent{std::string(kBusErrorNames[0].second), printable(error.what())};
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    for (const auto& [kind, name] : kBusErrorNames) {
      if (kind == ours->kind()) sent.name = name;
    }
    if (!ours->next_step().empty()) sent.message += "\n" + printable(ours->next_step());
  }
  return sent;
}

std::optional<Error> from_bus_error(const BusError& error) {
  const auto lines = split(error.message, '\n');
  for (const auto& [kind, name] : kBusErrorNames) {
    if (name == error.name) return Error(lines[0], lines.size() > 1 ? lines[1] : "", kind);
  }
  return std::nullopt;
}

}  // namespace agentuser
