// What becomes of each variable of the owner's shell. `create` and `modify` record them.
#pragma once

#include <array>
#include <map>
#include <string>

namespace agentuser::presets {

/// These say where the owner's tools and registries are. A preset may use them as ${NAME}, and none
/// enters a sandbox unless a preset passes it on.
inline constexpr std::array kLocatingVariables = {"PATH",
                                                  "SHELL",
                                                  "XDG_CACHE_HOME",
                                                  "XDG_CONFIG_HOME",
                                                  "XDG_DATA_HOME",
                                                  "GIT_CONFIG_GLOBAL",
                                                  "CLAUDE_CONFIG_DIR",
                                                  "CODEX_HOME",
                                                  "COPILOT_HOME",
                                                  "ASDF_DATA_DIR",
                                                  "ASDF_DIR",
                                                  "MISE_DATA_DIR",
                                                  "NODENV_ROOT",
                                                  "RBENV_ROOT",
                                                  "SDKMAN_DIR",
                                                  "PYENV_ROOT",
                                                  "PYENV_VERSION",
                                                  "RUSTUP_HOME",
                                                  "RUSTUP_TOOLCHAIN",
                                                  "CARGO_HOME",
                                                  "UV_PYTHON_INSTALL_DIR",
                                                  "UV_DEFAULT_INDEX",
                                                  "CONDA_EXE",
                                                  "CONDA_PREFIX",
                                                  "CONDARC",
                                                  "MAMBA_ROOT_PREFIX",
                                                  "GOROOT",
                                                  "GOPROXY",
                                                  "GOSUMDB",
                                                  "GOPRIVATE",
                                                  "JAVA_HOME",
                                                  "PIP_CONFIG_FILE",
                                                  "PIP_INDEX_URL",
                                                  "PIP_EXTRA_INDEX_URL",
                                                  "NPM_CONFIG_REGISTRY",
                                                  "NPM_CONFIG_USERCONFIG",
                                                  "npm_config_registry",
                                                  "PNPM_HOME",
                                                  "npm_config_store_dir",
                                                  "pnpm_config_store_dir",
                                                  "PNPM_CONFIG_STORE_DIR",
                                                  "PLAYWRIGHT_BROWSERS_PATH",
                                                  "HOMEBREW_PREFIX"};

enum class VariableKind {
  kLocating,
  /// It describes the login, the terminal or the desktop, or a place where the sandbox has its own.
  kIgnored,
  /// It names a file or a directory of certificates.
  kCertificates,
  /// It lists directories in which a tool looks for code.
  kSearchPath,
  /// It is known to change what a tool does.
  kSetting,
  /// Nothing is known about it, so it may be private.
  kUnknown,
};

VariableKind kind_of_variable(const std::string& name);

/// Of the names that are recorded without a value, further ones are dropped.
inline constexpr std::size_t kMaxUnknownVariables = 256;

/// An unknown variable and one that holds a credential lose their value, so that they can be named
/// and never leave the caller. Doing this twice changes nothing.
std::map<std::string, std::string> variables_to_record(
    const std::map<std::string, std::string>& all);

}  // namespace agentuser::presets
