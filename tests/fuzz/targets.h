// One function for each parser of untrusted input. It aborts if a property does not hold.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace agentuser::fuzz {

void dns(std::string_view input);
void tls(std::string_view input);
void http(std::string_view input);
void usage(std::string_view input);
void rule(std::string_view input);
void settings(std::string_view input);
void login(std::string_view input);
void trace(std::string_view input);
void message(std::string_view input);
void plan(std::string_view input);
void options(std::string_view input);
void session(std::string_view input);
void keeper(std::string_view input);
void control(std::string_view input);
void git(std::string_view input);
void request(std::string_view input);
void repository(std::string_view input);
void patterns(std::string_view input);
void stored(std::string_view input);
void sshd(std::string_view input);
void preset(std::string_view input);
void credential(std::string_view input);
void home(std::string_view input);
void toolchains(std::string_view input);
void bridge(std::string_view input);
void apt(std::string_view input);
void sudo(std::string_view input);
void packages(std::string_view input);
void head(std::string_view input);
void elf(std::string_view input);

/// By the name of their directory in the corpus.
inline const std::map<std::string, void (*)(std::string_view)> kTargets{{"dns", dns},
                                                                        {"tls", tls},
                                                                        {"http", http},
                                                                        {"usage", usage},
                                                                        {"rule", rule},
                                                                        {"settings", settings},
                                                                        {"login", login},
                                                                        {"trace", trace},
                                                                        {"message", message},
                                                                        {"plan", plan},
                                                                        {"options", options},
                                                                        {"session", session},
                                                                        {"keeper", keeper},
                                                                        {"control", control},
                                                                        {"git", git},
                                                                        {"request", request},
                                                                        {"repository", repository},
                                                                        {"patterns", patterns},
                                                                        {"stored", stored},
                                                                        {"sshd", sshd},
                                                                        {"preset", preset},
                                                                        {"credential", credential},
                                                                        {"home", home},
                                                                        {"toolchains", toolchains},
                                                                        {"bridge", bridge},
                                                                        {"apt", apt},
                                                                        {"sudo", sudo},
                                                                        {"packages", packages},
                                                                        {"head", head},
                                                                        {"elf", elf}};

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

}  // namespace agentuser::fuzz
