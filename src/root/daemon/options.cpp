#include "root/daemon/options.h"

#include <algorithm>
#include <utility>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::root::daemon {
namespace {

Error bad_option(const std::string& cause,
                 const std::string& next_step = "man org.agentuser.Manager1") {
  return Error(cause, next_step, ErrorKind::kInvalid);
}

}  // namespace

Options::Options(const std::string& text, const std::vector<std::string>& known)
    : values_(text.empty() ? Json::object() : parse_json(text, "the options argument")) {
  if (!values_.is_object()) throw bad_option("the options argument is not a JSON object");
  for (const auto& entry : values_.items()) {
    if (std::ranges::find(known, entry.key()) != known.end()) continue;
    const std::string cause = "unknown option '" + entry.key().substr(0, 80) + "'";
    throw known.empty() ? bad_option(cause)
                        : bad_option(cause, "the option " + nearest(entry.key(), known));
  }
}

const Json* Options::find(const char* key, bool (Json::*has_type)() const noexcept,
                          const char* type) const {
  const auto found = values_.find(key);
  if (found == values_.end() || found->is_null()) return nullptr;
  if (!((*found).*has_type)())
    throw bad_option(std::string("the option ") + key + " must be " + type);
  return &*found;
}

bool Options::flag(const char* key) const {
  const Json* value = find(key, &Json::is_boolean, "true or false");
  return value != nullptr && value->get<bool>();
}

std::uint64_t Options::number(const char* key, std::uint64_t otherwise) const {
  const Json* value = find(key, &Json::is_number_unsigned, "a whole number");
  return value != nullptr ? value->get<std::uint64_t>() : otherwise;
}

std::optional<std::string> Options::text(const char* key) const {
  const Json* value = find(key, &Json::is_string, "a string");
  return value != nullptr ? std::optional(value->get<std::string>()) : std::nullopt;
}

std::string Options::required_text(const char* key) const {
  auto value = text(key);
  if (!value) throw bad_option(std::string("the option ") + key + " is missing");
  return std::move(*value);
}

Json Options::object(const char* key) const {
  const Json* value = find(key, &Json::is_object, "an object");
  return value != nullptr ? *value : Json::object();
}

std::optional<std::map<std::string, std::string>> Options::texts(const char* key) const {
  const Json* value = find(key, &Json::is_object, "an object");
  if (value == nullptr) return std::nullopt;
  if (!std::all_of(value->begin(), value->end(),
                   [](const Json& item) { return item.is_string(); })) {
    throw bad_option(std::string("the option ") + key + " must hold only strings");
  }
  return value->get<std::map<std::string, std::string>>();
}

}  // namespace agentuser::root::daemon
