// Fits what an owner asked for, and the policy's defaults, under the ceiling.
#include <fmt/core.h>

#include "lib/base/files.h"
#include "lib/settings/policy.h"
#include "lib/settings/quantities.h"
#include "lib/settings/schema.h"
#include "lib/settings/settings_json.h"
#include "lib/settings/values.h"

namespace agentuser::settings {
namespace {

constexpr std::uint64_t kDefaultTasks = 4096;

class Resolver {
 public:
  Resolver(const Json& document, const Policy& policy, const Ceiling& ceiling,
           const Machine& machine, const Json& accepted)
      : document_(canonical_document(document)),
        defaults_(defaults_for(policy, machine.owner_home)),
        ceiling_(ceiling),
        machine_(machine),
        accepted_(accepted) {}

  Settings resolve() {
    settings_ = settings_from_json(with_loans(merge_documents(defaults_, document_)));
    fit_limits();
    fit_lifetime();
    fit_switch("gpu", settings_.gpu, ceiling_.gpu);
    fit_switch("user_namespaces", settings_.user_namespaces, ceiling_.user_namespaces);
    check_covers_hold();
    fit_writable();
    fit_network_mode();
    fit_root();
    fit_mounting_root();
    fit_allowed_hosts();
    fit_published_ports();
    return settings_;
  }

 private:
  static const Json* value_in(const Json& document, std::string_view path) {
    return find_key(settings_schema(), path)->find(document);
  }

  [[nodiscard]] bool was_asked(std::string_view path) const {
    return value_in(document_, path) != nullptr;
  }

  [[nodiscard]] bool is_new_request(std::string_view path) const {
    const Json* earlier = value_in(accepted_, path);
    return was_asked(path) && (earlier == nullptr || *earlier != *value_in(document_, path));
  }

  static bool lists(const Json& document, std::string_view path, const Json& item) {
    const Json* list = value_in(document, path);
    return list != nullptr && std::find(list->begin(), list->end(), item) != list->end();
  }

  /// A default that an edit has carried into the owner's list is still a default.
  [[nodiscard]] bool is_new_request(std::string_view path, const Json& item) const {
    return !lists(defaults_, path, item) && !lists(accepted_, path, item);
  }

  [[nodiscard]] Error forbidden(const std::string& request, const std::string& ceiling_key,
                                const std::string& remedy) const {
    return Error(fmt::format("{} is forbidden by {}", request, ceiling_.source(ceiling_key)),
                 remedy + ", or ask an administrator to change the policy", ErrorKind::kDenied);
  }

  /// Returns if the value is to be clamped instead.
  void refuse_excess(const std::string& path, const std::string& ceiling_key,
                     const std::string& most) const {
    if (!is_new_request(path)) return;
    throw forbidden(fmt::format("{} = {}", path, dump_json(*value_in(document_, path))),
                    ceiling_key, fmt::format("set {} to {} or less", path, most));
  }

  void fit_limit(const std::string& name, Limit Limits::*member, std::uint64_t built_in) {
    const std::string path = "limits." + name;
    Limit& limit = settings_.limits.*member;
    if (!was_asked(path) && value_in(defaults_, path) == nullptr && built_in != 0) {
      limit.value = built_in;
    }
    const auto most = (ceiling_.limits.*member).value;
    if (!most || (limit.value && *limit.value <= *most)) return;
    const Json written = limits_to_json(ceiling_.limits).at(name);
    refuse_excess(path, name, text_of(written));
    limit = {.value = most, .required = true};
  }

  void fit_limits() {
    constexpr std::uint64_t kMebibyte = 1U << 20U;
    fit_limit("memory", &Limits::memory_bytes, machine_.memory_bytes / 2 / kMebibyte * kMebibyte);
    fit_limit("cpu", &Limits::cpu_percent, 0);
    fit_limit("tasks", &Limits::tasks, kDefaultTasks);
    fit_limit("io", &Limits::io_rate, 0);
    // Disk limits have to add up to the ceiling at most, so the default is an equal share of it.
    const auto all_disks = ceiling_.limits.disk_bytes.value;
    const std::uint64_t share = all_disks.value_or(0) / std::max(ceiling_.agents, 1U);
    fit_limit("disk", &Limits::disk_bytes,
              all_disks ? std::max(share / kMebibyte * kMebibyte, kLeastDisk) : 0);
    settings_.limits.disk_bytes.required = settings_.limits.disk_bytes.value.has_value();
    fit_tokens();
  }

  /// The ceiling is counted by itself, so a budget that could run out before it stays.
  void fit_tokens() {
    const auto& most = ceiling_.limits.tokens;
    auto& own = settings_.limits.tokens;
    if (!most || (own && (own->tokens <= most->tokens || own->period > most->period))) return;
    refuse_excess("limits.tokens", "tokens", format_budget(*most));
    own = most;
  }

  void fit_lifetime() {
    const auto most = ceiling_.lifetime;
    if (!most || (settings_.expires && *settings_.expires <= *most)) return;
    refuse_excess("expires", "lifetime", format_duration(*most));
    settings_.expires = most;
  }

  void fit_switch(const std::string& name, bool& value, bool permitted) const {
    const std::string path = "sandbox." + name;
    if (!value || permitted) return;
    if (was_asked(path)) throw forbidden(path + " = true", name, "set " + path + " to false");
    value = false;
  }

  [[nodiscard]] Json with_loans(Json document) const {
    for (const Loan& loan : kLoans) {
      Json& value = find_key(settings_schema(), loan.setting)->place(document);
      if (value.is_null()) value = Json::parse(loan.usual);
      const Json off = Json::parse(loan.off);
      if (loan.ceiling_key == nullptr || !ceiling_.forbidden_loans.contains(loan.ceiling_key) ||
          value == off) {
        continue;
      }
      if (is_new_request(loan.setting)) {
        throw forbidden(fmt::format("{} = {}", loan.setting, dump_json(value)), loan.ceiling_key,
                        fmt::format("set {} to {}", loan.setting, loan.off));
      }
      value = off;
    }
    return document;
  }

  void check_covers_hold() {
    if (!settings_.user_namespaces) return;
    if (settings_.files.hide.empty() && settings_.files.protect.empty()) return;
    if (!was_asked("sandbox.user_namespaces")) {
      settings_.user_namespaces = false;
      return;
    }
    const std::string key = settings_.files.hide.empty() ? "files.protect" : "files.hide";
    throw invalid_input(
        fmt::format("{}{} cannot be enforced with sandbox.user_namespaces = true, which may let an "
                    "agent get past the mounts that cover files",
                    was_asked(key) ? "" : "the policy's default ", key),
        fmt::format("--set sandbox.user_namespaces=false, or --set {}=[]", key));
  }

  /// A default gives way, and what the owner asked for is refused.
  void fit_root() {
    RootLevel& root = settings_.root;
    const auto lower_to = [&](RootLevel most, const Error& refusal) {
      if (root > most && was_asked("sandbox.root")) throw Error(refusal);
      root = std::min(root, most);
    };
    const bool is_implied = !ceiling_.user_namespaces && !ceiling_.sources.contains("root");
    lower_to(ceiling_.root, forbidden(fmt::format("sandbox.root = \"{}\"", name_of(root)),
                                      is_implied ? "user_namespaces" : "root",
                                      fmt::format("use --root {}", name_of(ceiling_.root))));
    if (settings_.share != ShareMode::kAcl) {
      lower_to(RootLevel::kPackages,
               invalid_input(fmt::format("containers need setuid files, which with share = \"{}\" "
                                         "would be setuid to you",
                                         name_of(settings_.share)),
                             "--share acl, or --root packages"));
    }
    if (settings_.network.mode == NetworkMode::kHost) {
      lower_to(
          RootLevel::kPackages,
          invalid_input("containers could get past the address filter of network.mode = \"host\"",
                        "--network internet, or --root packages"));
    }
    if (settings_.files.hide.empty() && settings_.files.protect.empty()) return;
    const char* key = settings_.files.hide.empty() ? "files.protect" : "files.hide";
    lower_to(RootLevel::kPackages,
             invalid_input(fmt::format("{} cannot be enforced with containers, whose engine may "
                                       "remove the mounts that cover files",
                                       key),
                           fmt::format("--root packages, or --set {}=[]", key)));
  }

  /// A root that may mount can make setuid files, so it gets no mount that stores its files as the
  /// owner's. A shared sign-in is one.
  void fit_mounting_root() {
    if (settings_.root == RootLevel::kNone) return;
    if (settings_.user_namespaces && settings_.share != ShareMode::kAcl) {
      if (was_asked("sandbox.user_namespaces")) {
        throw invalid_input(
            fmt::format("with share = \"{}\", sandbox.root and sandbox.user_namespaces "
                        "together could make a file setuid to you",
                        name_of(settings_.share)),
            "--share acl, or --set sandbox.user_namespaces=false");
      }
      settings_.user_namespaces = false;
    }
    if (settings_.root != RootLevel::kContainers && !settings_.user_namespaces) return;
    if (settings_.shares_sign_in && is_new_request("sign_in")) {
      throw invalid_input(
          "a root that may mount could make a file of your shared sign-in setuid to you",
          "--set sign_in=own, or --root packages without user_namespaces");
    }
    settings_.shares_sign_in = false;
  }

  void fit_writable() {
    if (!ceiling_.project_roots) return;
    const auto& roots = *ceiling_.project_roots;
    // Symlinks can make either spelling of a path the real one, so what an owner asked for is
    // judged where the trees are chosen, once it has been opened.
    std::erase_if(settings_.files.writable, [&](const std::string& path) {
      return lists(defaults_, "files.writable", path) &&
             std::ranges::none_of(roots, [&](const auto& root) { return is_within(path, root); });
    });
  }

  /// Only the gateway can deny a name, and `host` has none. Empty if there is no such denial.
  [[nodiscard]] std::optional<Error> objection_to_host_mode() const {
    const auto is_name = [](const std::string& rule) {
      return net::HostRule::parse(rule).is_name();
    };
    const auto policy_rule = std::ranges::find_if(ceiling_.deny, is_name);
    if (policy_rule != ceiling_.deny.end()) {
      return forbidden(
          fmt::format(R"(network.mode = "host", which cannot deny the name {},)", *policy_rule),
          "deny", "use --network internet");
    }
    const auto own_rule = std::ranges::find_if(settings_.network.deny, is_name);
    if (own_rule == settings_.network.deny.end()) return std::nullopt;
    return invalid_input(fmt::format(R"(network.mode = "host" cannot deny the name {})", *own_rule),
                         "use --network internet, or deny addresses only");
  }

  void fit_network_mode() {
    NetworkMode& mode = settings_.network.mode;
    const auto objection = objection_to_host_mode();
    std::vector<NetworkMode> usable = ceiling_.network_modes;
    std::ranges::sort(usable);
    if (was_asked("network.mode") && std::ranges::count(usable, mode) == 0) {
      std::vector<std::string> names;
      for (const NetworkMode other : usable) names.emplace_back(name_of(other));
      throw forbidden(fmt::format("network.mode = \"{}\"", name_of(mode)), "network_modes",
                      "use --network with one of " + join(names, ", "));
    }
    if (objection) std::erase(usable, NetworkMode::kHost);
    if (std::ranges::count(usable, mode) > 0) return;
    if (objection && (was_asked("network.mode") || usable.empty())) throw Error(*objection);
    // A default becomes the widest mode that is no wider. Nobody gets more than they expected.
    const auto wider = std::ranges::upper_bound(usable, mode);
    if (wider == usable.begin()) {
      throw forbidden(fmt::format("the default network.mode = \"{}\"", name_of(mode)),
                      "network_modes", "choose a mode with --network");
    }
    mode = *std::prev(wider);
  }

  void fit_allowed_hosts() {
    const auto denials = net::parse_rules(ceiling_.deny);
    std::erase_if(settings_.network.allow, [&](const std::string& rule) {
      const bool is_denied = is_denied_whole(denials, rule);
      const bool is_too_local = ceiling_.local_allow &&
                                !net::HostRule::parse(rule).is_permitted_by(*ceiling_.local_allow);
      if (!is_denied && !is_too_local) return false;
      if (!is_new_request("network.allow", rule)) return true;
      throw forbidden(quote_input(rule) + " in network.allow", is_denied ? "deny" : "local_allow",
                      "leave it out");
    });
  }

  void fit_published_ports() {
    if (!settings_.network.publish) return;
    std::erase_if(*settings_.network.publish, [&](const PortMapping& port) {
      if (std::ranges::count(ceiling_.reserved_ports, port.outside) == 0) return false;
      if (!is_new_request("network.publish")) return true;
      throw forbidden(fmt::format("port {} in network.publish", port.outside), "reserved_ports",
                      fmt::format("publish it on another, as in \"OTHER:{}\"", port.inside));
    });
  }

  Json document_;
  Json defaults_;
  const Ceiling& ceiling_;
  const Machine& machine_;
  /// What was asked for earlier. Where that is above the ceiling now, it is clamped, not refused.
  const Json& accepted_;
  Settings settings_;
};

}  // namespace

Json defaults_for(const Policy& policy, const std::string& owner_home) {
  Json defaults = policy.defaults;
  for (const SchemaKey& key : settings_schema()) {
    if (key.read != read_path || key.find(defaults) == nullptr) continue;
    Json paths = Json::array();
    for (const Json& path : *key.find(defaults)) {
      const bool is_absolute = path.get_ref<const std::string&>().starts_with('/');
      if (is_absolute || owner_home.starts_with('/')) {
        paths.push_back(read_path(path, {.home = owner_home}));
      }
    }
    key.place(defaults) = paths;
  }
  return defaults;
}

void keep_granted_loans(Policy& policy, const Json& granted) {
  for (const Loan& loan : kLoans) {
    const SchemaKey& key = *find_key(settings_schema(), loan.setting);
    const Json* value = key.find(granted);
    key.place(policy.defaults) = value != nullptr ? *value : Json::parse(loan.off);
  }
  const Json::json_pointer root("/sandbox/root");
  policy.defaults[root] = granted.value(root, "none");
}

Settings resolve_settings(const Json& document, const Policy& policy, const Ceiling& ceiling,
                          const Machine& machine, const Json& before) {
  return Resolver(document, policy, ceiling, machine, before).resolve();
}

Settings bind_settings(const Json& document, const Policy& policy, const Ceiling& ceiling,
                       const Machine& machine) {
  return resolve_settings(document, policy, ceiling, machine, canonical_document(document));
}

}  // namespace agentuser::settings
