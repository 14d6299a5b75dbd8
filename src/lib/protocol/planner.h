// What the daemon asks the planner. The planner has no privilege and changes nothing, so each
// request carries the facts that only root can read, and can be repeated. It never holds a secret's
// value.
//
// A request names its `Reply`. An Opaque reply is JSON text, which the daemon returns to its caller
// unread.
#pragma once

#include "lib/protocol/error_reply.h"
#include "lib/protocol/gateway.h"
#include "lib/protocol/keeper.h"
#include "lib/protocol/layer.h"
#include "lib/protocol/replies.h"
#include "lib/protocol/secret_uses.h"
#include "lib/protocol/toolchains.h"
#include "lib/protocol/usage.h"

namespace agentuser::inline protocol {

/// What travels on the planner's socket.
struct PlannerCall {
  std::string kind;
  Opaque request;

  AGENTUSER_FIELDS(kind, request)
};

struct AgentFacts {
  std::string name;
  uid_t uid = 0;
  Identity owner;
  Time created;
  /// The settings that the owner asked for, and those that were granted, which are null for a new
  /// agent.
  Json document;
  Json granted;
  std::vector<SharedTree> trees;
  /// The granted `expose`, with symlinks resolved.
  std::vector<std::string> exposed;
  ConfigFiles policy;
  Enforceable enforceable;
  /// The names of the owner's groups, which only root may be able to look up. Left out if the
  /// policy does not mention groups.
  std::optional<std::vector<std::string>> groups;

  AGENTUSER_FIELDS(name, uid, owner, created, document, granted, trees, exposed, policy,
                   enforceable, groups)
};

/// What an agent may be and do under today's policy and kernel.
struct Permit {
  /// Why it may not run. Of the rest, only `expires` and `settings` then mean anything.
  std::optional<ErrorReply> refusal;
  std::optional<Time> expires;
  Json settings;
  bool host_network = false;
  bool user_namespaces = false;
  bool gpu = false;
  Limits limits;
  /// For all of the owner's agents together.
  Limits owner_limits;
  std::vector<std::string> expose_roots;
  ToolSettings tools;
  /// How many sandboxes the whole workstation may run.
  std::optional<unsigned> most_running;
  /// What agents have to leave free on a filesystem, in bytes.
  std::uint64_t free_space = kDefaultFreeSpace;

  AGENTUSER_FIELDS(refusal, expires, settings, host_network, user_namespaces, gpu, limits,
                   owner_limits, expose_roots, tools, most_running, free_space)
};

struct PermitRequest {
  static constexpr char kKind[] = "permit";
  using Reply = Permit;
  AgentFacts agent;

  AGENTUSER_FIELDS(agent)
};

/// What an owner sent to Create, Modify, Allow or Deny.
struct SettingsChange {
  Json edit = Json::object();
  /// In place of `edit`: a host, and whether to allow it or deny it.
  std::optional<std::pair<std::string, bool>> rule;
  std::optional<std::map<std::string, std::string>> environment;
  /// The directory that is to be the project from now on. With one, every tree is chosen afresh.
  std::optional<std::string> project;
  /// Root checks this itself, so it is not among the fields.
  std::optional<std::string> ssh_key;
  /// For a fork: the settings that its source was granted. It is lent no more by default.
  std::optional<Json> source_settings;

  AGENTUSER_FIELDS(edit, rule, environment, project, source_settings)
};

struct ProposedSettings {
  Json document;
  Permit permit;
  std::optional<std::map<std::string, std::string>> environment;
  /// Set if the paths to share have to be chosen again.
  std::optional<TreeRules> trees;
  /// How many agents the owner may have, and where the policy says so.
  unsigned most_agents = 0;
  std::string most_agents_source;
  uid_t first_uid = 0;
  uid_t last_uid = 0;
  /// The first and the last id that may be an agent's private one.
  std::pair<id_t, id_t> root_ids;
  /// For the audit trail, and so without the values under [env].
  std::string description;
  RuleReply rule;

  AGENTUSER_FIELDS(document, permit, environment, trees, most_agents, most_agents_source, first_uid,
                   last_uid, root_ids, description, rule)
};

/// Throws if the change is invalid or the policy forbids it.
struct ProposalRequest {
  static constexpr char kKind[] = "proposal";
  using Reply = ProposedSettings;
  AgentFacts agent;
  SettingsChange change;

  AGENTUSER_FIELDS(agent, change)
};

/// The owner's part of a sandbox. Root decides how each path is mounted, and whether it may be.
struct OwnerView {
  std::vector<std::string> expose;
  std::vector<std::pair<std::string, std::string>> links;
  std::vector<std::pair<std::string, std::string>> stores;
  std::string gitconfig;
  /// The presets whose shared sign-in the agent gets, if there is one.
  std::vector<std::string> sign_ins;
  /// As in SandboxPlan.
  Opaque covers;

  AGENTUSER_FIELDS(expose, links, stores, gitconfig, sign_ins, covers)
};

struct ViewRequest {
  static constexpr char kKind[] = "view";
  using Reply = OwnerView;
  std::string name;
  /// An OwnerTools.
  Opaque tools;
  /// Left out for a sandbox that will not be started.
  std::optional<StoredKeeperState> stored;
  /// The directory in which the agent has a copy of its own, or nothing.
  std::optional<std::string> copied_tree;

  AGENTUSER_FIELDS(name, tools, stored, copied_tree)
};

/// What a sandbox is shown of the workstation besides its programs. Root checks each path.
struct SystemView {
  std::vector<std::string> paths;
  /// For the next request, if the one that was sent is out of date.
  std::optional<Opaque> survey;

  AGENTUSER_FIELDS(paths, survey)
};

struct SystemViewRequest {
  static constexpr char kKind[] = "system";
  using Reply = SystemView;
  /// From an earlier reply, or empty.
  Opaque survey;
  /// The policy's [system] expose.
  std::vector<std::string> expose;

  AGENTUSER_FIELDS(survey, expose)
};

/// The part of an agent's settings that can change under a running sandbox, before root adds the
/// secrets.
struct LivePlan {
  /// What the sandbox was started with, which root keeps for the next request.
  Opaque started;
  /// It gives something that is now forbidden, and that only a restart can take away.
  bool must_restart = false;
  /// A sandbox started now would look different from inside.
  bool view_differs = false;
  std::optional<GatewayConfig> gateway;
  /// For the gateway's unit or, in `host` mode, the agent's slice.
  std::vector<std::string> denied_ranges;
  std::map<std::string, std::string> variables;
  /// A route with no upstream is not served.
  std::vector<KeyRoute> key_routes;
  /// What a login prints first.
  std::string notice;
  /// A BridgeConfig, and whether it lends anything.
  Opaque bridge;
  bool has_bridge = false;
  /// The files that lead git inside to the bridge. Root names them "git-0", "git-1" and so on.
  std::vector<std::string> git_files;

  AGENTUSER_FIELDS(started, must_restart, view_differs, gateway, denied_ranges, variables,
                   key_routes, notice, bridge, has_bridge, git_files)
};

/// A start gives `tools`, a running sandbox `started`, and a `modify` both.
struct LiveRequest {
  static constexpr char kKind[] = "live";
  using Reply = LivePlan;
  AgentFacts agent;
  std::optional<Opaque> tools;
  std::optional<Opaque> started;
  /// Left out if the agent has no secret, and so needs no key routes.
  std::optional<ConfigFiles> local_presets;
  SecretUses secrets;

  AGENTUSER_FIELDS(agent, tools, started, local_presets, secrets)
};

struct SecretsRequest {
  static constexpr char kKind[] = "secrets";
  using Reply = std::vector<SecretRow>;
  /// The agent, "--all" for its owner's secrets, or "--group GROUP".
  std::string name;
  SecretUses variables;
  ConfigFiles local_presets;
  /// Null where there is no agent.
  Json settings;
  /// The latest OwnerTools, or empty.
  Opaque tools;
  /// The variables are about to be stored, and have to be checked.
  bool are_new = false;

  AGENTUSER_FIELDS(name, variables, local_presets, settings, tools, are_new)
};

/// What root knows about the shared files, without having read it.
struct FileFacts {
  StoredKeeperState stored;
  /// Set once the agent has lost the trees: the warnings of the last hand-back, as in
  /// HandBackResult.
  std::optional<Opaque> released;
  /// Why the last scan before that failed, if it did.
  std::optional<std::string> scan_failure;
  /// As in HandBackResult.
  std::optional<std::string> unfinished;

  AGENTUSER_FIELDS(stored, released, scan_failure, unfinished)
};

/// What the kernel says about a running sandbox.
struct RunningFacts {
  Opaque started;
  bool keeper_runs = false;
  /// Which limits are set, and whether the gateway has its filter.
  Enforceable in_force;

  AGENTUSER_FIELDS(started, keeper_runs, in_force)
};

struct ReportFacts {
  AgentRow row;
  /// Those in effect.
  Json settings;
  Enforceable enforceable;
  std::optional<RunningFacts> running;
  FileFacts files;
  SecretUses secrets;
  ConfigFiles local_presets;
  /// The latest OwnerTools and the survey of a SystemView. Either may be empty.
  Opaque tools;
  Opaque survey;
  std::vector<std::string> system_expose;
  /// The presets that the owner has signed in to.
  std::vector<std::string> sign_ins;

  AGENTUSER_FIELDS(row, settings, enforceable, running, files, secrets, local_presets, tools,
                   survey, system_expose, sign_ins)
};

struct StatusRequest {
  static constexpr char kKind[] = "status";
  using Reply = Opaque;
  ReportFacts facts;
  /// These become warnings, since status has to work when something is wrong.
  std::vector<ErrorReply> problems;
  std::vector<Login> logins;
  /// The gateway's replies to kPortsRequest and kConnectionsRequest.
  Opaque ports;
  Opaque connections;
  std::vector<BudgetRow> budgets;
  /// The lists of that name in the layer's notes, as the agent left them.
  Opaque installed;
  Opaque missing;

  AGENTUSER_FIELDS(facts, problems, logins, ports, connections, budgets, installed, missing)
};

struct BriefStatusRequest {
  static constexpr char kKind[] = "brief-status";
  using Reply = Opaque;
  std::string project;
  Json settings;
  FileFacts files;
  std::optional<std::int64_t> last_denial;

  AGENTUSER_FIELDS(project, settings, files, last_denial)
};

struct SummaryRequest {
  static constexpr char kKind[] = "summary";
  using Reply = Opaque;
  ReportFacts facts;
  AgentFacts agent;
  /// These four go into the SummaryReply as they are.
  bool created = false;
  std::optional<DryRunPlan> plan;
  std::optional<bool> stopped;
  std::optional<bool> restart_needed;

  AGENTUSER_FIELDS(facts, agent, created, plan, stopped, restart_needed)
};

struct FilesRequest {
  static constexpr char kKind[] = "files";
  using Reply = Opaque;
  std::string project;
  FileFacts files;

  AGENTUSER_FIELDS(project, files)
};

struct QuestionsRequest {
  static constexpr char kKind[] = "questions";
  using Reply = std::vector<Question>;
  /// The gateway's reply to kQuestionsRequest.
  Opaque waiting;

  AGENTUSER_FIELDS(waiting)
};

struct LogRequest {
  static constexpr char kKind[] = "log";
  using Reply = Opaque;
  uid_t agent = 0;
  /// The two units, besides root's, whose entries about this agent are believed.
  std::string gateway_unit;
  std::string bridge_unit;
  /// Microseconds since 1970.
  std::uint64_t since = 0;
  /// With a cursor, the first `limit` events after it; without, the last `limit`.
  std::string after;
  std::size_t limit = 0;
  /// How long to wait if there are none yet.
  std::uint64_t wait_seconds = 0;

  AGENTUSER_FIELDS(agent, gateway_unit, bridge_unit, since, after, limit, wait_seconds)
};

}  // namespace agentuser::inline protocol
