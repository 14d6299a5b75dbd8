// The one codec between agentuser's programs: a struct with AGENTUSER_FIELDS, as JSON.
//
// A message is one line of JSON, followed by the bytes of its Opaque members. Strings are any
// bytes, so they are percent-encoded. What people or other software read has plain strings instead.
#pragma once

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>
#include <type_traits>

#include "lib/base/clock.h"
#include "lib/base/error.h"
#include "lib/base/fd.h"
#include "lib/base/text.h"
#include "lib/protocol/json.h"

namespace agentuser::inline protocol {

inline constexpr std::size_t kMaxMessageBytes = 256U << 20U;

/// Bytes that a program passes on without reading them. They never meet its JSON parser.
struct Opaque {
  std::string bytes;
  bool operator==(const Opaque&) const = default;
};

/// An empty std::optional is left out of an object. An empty Nullable is written as null.
template <typename Value>
struct Nullable : std::optional<Value> {
  using std::optional<Value>::optional;
  Nullable(const std::optional<Value>& value) : std::optional<Value>(value) {}
};

enum class Strings { kBytes, kPlain };

template <typename Type, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

/// Takes the first name off the list that AGENTUSER_FIELDS made.
inline std::string take_field_name(std::string_view& names) {
  std::string_view name = trim(names.substr(0, names.find(',')));
  names.remove_prefix(std::min(names.find(','), names.size() - 1) + 1);
  if (name.ends_with('_')) name.remove_suffix(1);
  return std::string(name);
}

/// Calls `visit(key, member)` for each field, beginning with those of the struct that it `Extends`.
template <typename Struct, typename Visit>
void for_each_field(Struct& value, const Visit& visit) {
  if constexpr (requires { typename Struct::Extends; }) {
    using Base = typename Struct::Extends;
    for_each_field(
        static_cast<std::conditional_t<std::is_const_v<Struct>, const Base&, Base&>>(value), visit);
  }
  std::string_view names = Struct::kFieldNames;
  std::apply([&](auto&... members) { (visit(take_field_name(names), members), ...); },
             value.fields());
}

struct Encoder {
  Strings strings = Strings::kBytes;
  std::string attached;

  template <typename Type>
  Json encode(const Type& value) {
    if constexpr (std::is_same_v<Type, Opaque>) {
      attached += value.bytes;
      return value.bytes.size();
    } else if constexpr (std::is_same_v<Type, std::string>) {
      return strings == Strings::kBytes ? percent_encode(value) : value;
    } else if constexpr (std::is_same_v<Type, Time>) {
      return value.time_since_epoch().count();
    } else if constexpr (kIsA<Type, std::optional> || kIsA<Type, Nullable>) {
      return value ? encode(*value) : Json();
    } else if constexpr (kIsA<Type, std::pair>) {
      return Json::array({encode(value.first), encode(value.second)});
    } else if constexpr (kIsA<Type, std::vector>) {
      Json list = Json::array();
      for (const auto& item : value) list.push_back(encode(item));
      return list;
    } else if constexpr (kIsA<Type, std::map>) {
      Json object = Json::object();
      for (const auto& [key, item] : value)
        object[encode(key).template get<std::string>()] = encode(item);
      return object;
    } else if constexpr (requires { Type::kFieldNames; }) {
      Json object = Json::object();
      for_each_field(value, [&]<typename Member>(const std::string& key, const Member& member) {
        Json item = encode(member);
        if (!kIsA<Member, std::optional> || !item.is_null()) object[key] = std::move(item);
      });
      return object;
    } else {
      return value;
    }
  }
};

struct Decoder {
  Strings strings = Strings::kBytes;
  /// What is left of the bytes after the JSON. Each is handed out once, so a short message cannot
  /// stand for a huge value.
  std::string_view attached;

  template <typename Type>
  void decode(const Json& json, Type& value) {
    if constexpr (std::is_same_v<Type, Opaque>) {
      std::size_t size = 0;
      decode(json, size);
      if (size > attached.size()) throw Error("a message was cut short");
      value.bytes = attached.substr(0, size);
      attached.remove_prefix(size);
    } else if constexpr (std::is_same_v<Type, std::string>) {
      json.get_to(value);
      if (strings == Strings::kBytes) value = percent_decode(value);
    } else if constexpr (std::is_same_v<Type, Time>) {
      std::int64_t microseconds = 0;
      decode(json, microseconds);
      value = Time(std::chrono::microseconds(microseconds));
    } else if constexpr (kIsA<Type, std::optional> || kIsA<Type, Nullable>) {
      if (!json.is_null()) decode(json, value.emplace());
    } else if constexpr (kIsA<Type, std::pair>) {
      decode(json.at(0), value.first);
      decode(json.at(1), value.second);
    } else if constexpr (kIsA<Type, std::vector>) {
      value.clear();
      for (const Json& item : json.get_ref<const Json::array_t&>())
        decode(item, value.emplace_back());
    } else if constexpr (kIsA<Type, std::map>) {
      for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) {
        decode(item, value[strings == Strings::kBytes ? percent_decode(key) : key]);
      }
    } else if constexpr (requires { Type::kFieldNames; }) {
      for_each_field(value, [&]<typename Member>(const std::string& key, Member& member) {
        if (!kIsA<Member, std::optional> || json.contains(key)) decode(json.at(key), member);
      });
    } else {
      constexpr bool kIsWhole = std::is_integral_v<Type> || std::is_enum_v<Type>;
      if (kIsWhole && json.is_number_float()) throw Error("a message has a fraction for a count");
      value = json.get<Type>();
      // The library would wrap a number that does not fit.
      if (kIsWhole && Json(value) != json) throw Error("a message has a value out of range");
    }
  }
};

template <typename Type>
Json encode_json(const Type& value, Strings strings = Strings::kBytes) {
  return Encoder{strings}.encode(value);
}

/// Unknown keys are ignored. Throws Error if a member is missing or has another type.
template <typename Type>
Type decode_json(const Json& json, Strings strings = Strings::kBytes,
                 std::string_view attached = {}) try {
  Type value{};
  Decoder{strings, attached}.decode(json, value);
  return value;
} catch (const Json::exception& error) {
  throw Error(std::string("a message is malformed: ") + error.what(), "agentuser doctor");
}

template <typename Type>
Opaque pack(const Type& value) {
  Encoder encoder;
  const std::string line = dump_json(encoder.encode(value));
  return {line + "\n" + encoder.attached};
}

template <typename Type>
Type unpack(std::string_view message) {
  const std::size_t end = std::min(message.find('\n'), message.size());
  return decode_json<Type>(parse_json(message.substr(0, end), "a message", kMaxMessageBytes),
                           Strings::kBytes, message.substr(std::min(end + 1, message.size())));
}

template <typename Type>
Type read_message(int fd) {
  return unpack<Type>(read_all(fd, kMaxMessageBytes, "a message"));
}

/// The JSON text that a D-Bus method returns.
template <typename Type>
std::string public_json(const Type& value) {
  return dump_json(encode_json(value, Strings::kPlain));
}

}  // namespace agentuser::inline protocol
