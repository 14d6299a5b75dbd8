#include "support/person.h"

#include <gtest/gtest.h>
#include <pwd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "support/eventually.h"

namespace agentuser::lab {
namespace {

uid_t unused_uid() {
  constexpr auto kLastUid = "/lab/last-uid";
  uid_t uid = 2000;
  std::ifstream(kLastUid) >> uid;
  std::ofstream(kLastUid) << ++uid;
  return uid;
}

void destroy_agents_of(const User& owner) {
  const auto listed = owner.agentuser({"list", "--json"}, {.cwd = "/"});
  if (!listed.ok()) return;  // A person who may not list agents has none.
  for (const auto& agent : Json::parse(listed.out)) {
    if (agent.at("owner") != owner.name()) continue;
    const auto destroyed = owner.agentuser({"destroy", agent.at("name"), "--force"}, {.cwd = "/"});
    EXPECT_TRUE(destroyed.ok()) << "while cleaning up:" << destroyed;
  }
}

void remove_account(const User& user) {
  destroy_agents_of(user);
  const auto uid = std::to_string(user.uid());
  const auto ended = [&] { return !root().run({"pkill", "--signal", "KILL", "--uid", uid}).ok(); };
  EXPECT_TRUE(eventually(ended)) << "the processes of " << user.name() << " do not end";
  if (::getpwnam(user.name().c_str()) != nullptr) root().run({"userdel", user.name()}).check();
  root().run({"rm", "-rf", "--one-file-system", "/home/" + user.name()}).check();
}

const std::string& add_account(const std::string& name, const Arguments& groups) {
  // A test program that was interrupted leaves its people behind.
  if (const passwd* old = ::getpwnam(name.c_str()); old != nullptr && old->pw_uid > 2000)
    remove_account(User(name));
  std::string list;
  for (const auto& group : groups) list += (list.empty() ? "" : ",") + group;
  root()
      .run({"useradd", "--uid", std::to_string(unused_uid()), "--create-home", "--key",
            "HOME_MODE=0700", "--shell", "/bin/bash", "--groups", list, name})
      .check();
  return name;
}

}  // namespace

Person::Person(const std::string& name, const Arguments& groups) : User(add_account(name, groups)) {
  write(".gitconfig", "[user]\n\tname = " + name + "\n\temail = " + name +
                          "@example.org\n[init]\n\tdefaultBranch = main\n");
}

Person::~Person() {
  try {
    remove_account(*this);
  } catch (const std::exception& error) {
    ADD_FAILURE() << "while removing " << name() << ": " << error.what();
  }
}

Agent Person::create(const std::string& name, const Arguments& flags) const {
  return create_in(fs::path("src") / name, name, flags);
}

Agent Person::create_in(const fs::path& project, const std::string& name,
                        const Arguments& flags) const {
  const auto directory = mkdir(project);
  agentuser(concat({"create", name}, flags), {.cwd = directory}).check();
  return {*this, name, directory};
}

fs::path Person::install_node(const Arguments& tools) {
  auto prefix = mkdir(".nvm/versions/node/" + run({tool("node") / "bin/node", "--version"}).text());
  for (const auto& name : concat({"node"}, tools)) {
    run({"cp", "-a", tool(name) / "bin", tool(name) / "lib", prefix}).check();
  }
  prepend_path(prefix / "bin");
  set_env("NVM_DIR", home() / ".nvm");
  set_env("NVM_BIN", prefix / "bin");
  return prefix;
}

fs::path tool(const std::string& name) { return fs::path("/lab/tools") / name; }

Agent::Agent(const User& owner, std::string name, fs::path project)
    : owner_(&owner), name_(std::move(name)), project_(std::move(project)) {}

uid_t Agent::uid() const { return User(user()).uid(); }

Options Agent::from_project(Options options) const {
  // A test may have moved or deleted the project.
  if (fs::is_directory(project_))
    options.cwd = options.cwd.empty() ? project_ : project_ / options.cwd;
  return options;
}

Process Agent::start(const Arguments& arguments, const Options& options) const {
  return owner_->start(concat({"agentuser", "run", name_, "--"}, arguments), from_project(options));
}

Result Agent::run(const Arguments& arguments, const Options& options) const {
  return start(arguments, options).wait();
}

Result Agent::sh(const std::string& script, const Options& options) const {
  return run(bash(script), options);
}

Result Agent::ssh(const Arguments& arguments, const Options& options) const {
  return owner_->run({"ssh", address(), quote(arguments)}, from_project(options));
}

Json Agent::status() const {
  return Json::parse(owner_->agentuser({"status", name_, "--json"}).text());
}

Json Agent::usage() const {
  return Json::parse(owner_->agentuser({"usage", name_, "--json"}).text()).at(0);
}

Json Agent::log() const {
  std::istringstream lines(owner_->agentuser({"log", name_, "--json"}).text());
  Json entries = Json::array();
  for (std::string line; std::getline(lines, line);) entries.push_back(Json::parse(line));
  return entries;
}

}  // namespace agentuser::lab
