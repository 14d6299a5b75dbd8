// The targets for what one of our processes sends another.
#include "lib/base/system_paths.h"
#include "lib/net/host_rule.h"
#include "lib/protocol/job.h"
#include "lib/protocol/keeper_state.h"
#include "lib/protocol/layer.h"
#include "lib/protocol/login_request.h"
#include "lib/protocol/sandbox_plan.h"
#include "lib/settings/document.h"
#include "lib/settings/settings.h"
#include "planner/gateway_replies.h"
#include "planner/live_settings.h"
#include "planner/owner_view.h"
#include "planner/permit.h"
#include "planner/proposal.h"
#include "planner/reports.h"
#include "root/daemon/access.h"
#include "root/daemon/options.h"
#include "support.h"

namespace agentuser::fuzz {
namespace {

template <typename Message>
std::optional<Message> unpack_checked(std::string_view input) {
  Message message;
  if (!accepts([&] { message = unpack<Message>(input); })) return std::nullopt;
  const Opaque again = pack(message);
  require(pack(unpack<Message>(again.bytes)) == again, "a message comes back from its bytes");
  return message;
}

void check_change(const SettingsChange& change) {
  AgentFacts agent{.name = "site",
                   .uid = 65536,
                   .owner = {.name = "ada", .uid = 1000, .home = "/home/ada"},
                   .created = current_time(),
                   .document = Json::object(),
                   .trees = {{.path = "/home/ada/site"}},
                   .policy = {{"policy.toml", {"ceiling = {gpu = false, tasks = 500}"}}},
                   .enforceable = {true, true, true, true}};
  ProposedSettings proposed;
  if (!accepts([&] { proposed = planner::propose_settings({agent, change}); })) return;
  require(!proposed.permit.gpu && proposed.permit.limits.tasks.value.value_or(501) <= 500,
          "a proposal is within the ceiling");
  agent.document = proposed.document;
  agent.granted = proposed.permit.settings;
  const Permit permit = planner::permit_for({agent});
  require(!permit.refusal && permit.settings == agent.granted, "what was granted is permitted");
  accepts([&] { planner::plan_live({.agent = agent, .tools = pack(OwnerTools{})}); });
}

void check_view(std::string_view tools) {
  OwnerView view;
  if (!accepts([&] { view = planner::plan_owner_view({"site", {std::string(tools)}}); })) return;
  require(std::ranges::all_of(view.expose, is_normal_path), "exposed paths are normal");
  for (const Cover& cover : unpack<std::vector<Cover>>(view.covers.bytes)) {
    require(cover.kind == CoverKind::kHide && is_placeable(cover.path, AgentName("site")),
            "the owner's tools only hide, and not where root looks");
  }
}

}  // namespace

/// As each of the messages that root takes from a process with less privilege.
void message(std::string_view input) {
  accepts([&] {
    const Job job{{"job"}, std::chrono::seconds(1), [](const Progress&) {}};
    await_result(memory_file(input).get(), job);
  });
  if (!accepts([&] { unpack<Json>(input); })) return;
  unpack_checked<ProposedSettings>(input);
  unpack_checked<LivePlan>(input);
  unpack_checked<OwnerView>(input);
  unpack_checked<TreeChoice>(input);
  unpack_checked<ScanResult>(input);
  unpack_checked<std::vector<Cover>>(input);
  unpack_checked<std::vector<SeedFile>>(input);
  if (const auto reply = unpack_checked<ErrorReply>(input))
    accepts([&] { throw from_error_reply(*reply); });
}

/// As a whole request, and as the two parts of one that an owner writes. Only those are acted on,
/// since root writes the rest.
void plan(std::string_view input) {
  if (!accepts([&] { unpack<Json>(input); })) return;
  if (const auto call = unpack_checked<PlannerCall>(input))
    unpack_checked<ProposalRequest>(call->request.bytes);
  if (const auto change = unpack_checked<SettingsChange>(input))
    check_change({change->edit, change->rule, change->environment, change->project});
  check_view(input);
}

void options(std::string_view input) {
  namespace daemon = root::daemon;
  std::optional<daemon::Options> read;
  if (!accepts([&] { read.emplace(std::string(input), std::vector<std::string>{"all", "key"}); }))
    return;
  accepts([&] {
    const std::string_view action =
        daemon::action_for(daemon::Subject::kOwnOrAll, {}, nullptr, input);
    require(!read->flag("all") || action == daemon::kManageAll, "the flag needs manage-all");
  });
  accepts([&] { return read->number("key", 0); });
  accepts([&] { return read->required_text("key"); });
  accepts([&] { return read->object("key"); });
  accepts([&] { return read->texts("key"); });
}

/// Each line is one packet on the socket of `agentuser run`.
void session(std::string_view input) {
  // The packets have to fit the socket's buffer, since nothing reads while they are sent.
  constexpr int kMostPackets = 16;
  input = input.substr(0, kMessageTextLimit + 64);
  std::pair<Fd, Fd> ends = make_socket_pair();
  for (int count = 0; count < kMostPackets && !input.empty(); ++count) {
    if (const std::string packet = take_line(input); !packet.empty())
      send_packet(ends.first.get(), packet);
  }
  ends.first.reset();
  std::optional<LoginRequest> request;
  if (!accepts([&] { request = receive_login_request(ends.second.get()); }) || !request) return;
  require(std::ranges::all_of(request->environment, is_passed_variable),
          "only the terminal's and the language's variables pass");

  ends = make_socket_pair();
  send_login_request(ends.first.get(), *request);
  const LoginRequest again = receive_login_request(ends.second.get()).value();
  require(again.command == request->command && again.directory == request->directory &&
              again.environment == request->environment &&
              again.streams.kinds == request->streams.kinds,
          "a request comes back from its packets");
}

/// The first line is granted.json, and the rest, if there is any, is kept.json.
void keeper(std::string_view input) {
  StoredKeeperState stored{Opaque{take_line(input)}};
  if (!input.empty()) stored.kept = Opaque{std::string(input)};
  KeeperState state;
  if (!accepts([&] { state = parse_keeper_state(stored); })) return;
  require(parse_keeper_state({format_keeper_state(state)}) == state,
          "a state comes back from its text");
  accepts([&] {
    planner::plan_owner_view({"site", pack(OwnerTools{}), stored, "/home/ada/site"});
  });
  accepts([&] {
    require(is_printable(planner::files_report({"/home/ada/site", {stored}}).bytes),
            "the report is printable");
  });
}

/// The list of packages that an agent with root leaves for `status`.
void packages(std::string_view input) {
  static const Json kSettings = settings::settings_to_json({.root = RootLevel::kPackages});
  const Opaque report =
      planner::status_report({.facts = {.settings = kSettings}, .installed = {std::string(input)}});
  const Json status = Json::parse(report.bytes);
  for (const Json& entry : status.at("packages").at("installed")) {
    const auto name = entry.get<std::string>();
    require(is_printable(name) && words(name).size() == 1 && input.find(name) != input.npos,
            "a package's name is one plain word of the list");
  }
}

void control(std::string_view input) {
  const Opaque reply{std::string(input)};
  require(planner::read_ports(reply).size() <= words(input).size() / 2, "a port takes two words");
  for (const OpenConnections& open : planner::read_connections(reply))
    require(is_printable(open.host), "an open connection's host is printable");
  for (const Question& question : planner::read_questions({reply})) {
    require(is_printable(question.host), "the host is printable");
    // A rule that does not parse is refused when the owner answers.
    accepts([&] {
      const auto allowed = net::HostRule::parse(question.rule);
      const auto address = net::IpAddress::parse(question.host);
      require(allowed.allows_port(question.port), "the rule allows the port that is shown");
      require(allowed.is_localhost() ||
                  (address ? allowed.matches(*address) : allowed.matches(question.host)),
              "the rule allows the host that is shown");
    });
  }
}

}  // namespace agentuser::fuzz
