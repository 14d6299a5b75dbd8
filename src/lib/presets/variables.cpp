#include "lib/presets/variables.h"

#include <algorithm>

#include "lib/base/credential_text.h"
#include "lib/base/text.h"
#include "lib/base/wildcards.h"

namespace agentuser::presets {
namespace {

// clang-format off
constexpr std::array kCertificateVariables{
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "*_CA_BUNDLE", "*_CAINFO", "PIP_CERT",
    "DENO_CERT", "CONDA_SSL_VERIFY", "npm_config_cafile", "NPM_CONFIG_CAFILE"};

constexpr std::array kSearchPathVariables{
    "LD_LIBRARY_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "CPATH", "*_INCLUDE_PATH", "PKG_CONFIG_PATH",
    "ACLOCAL_PATH", "CMAKE_MODULE_PATH", "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB",
    "CLASSPATH", "R_LIBS*", "TEXINPUTS", "BIBINPUTS", "BSTINPUTS", "MANPATH", "INFOPATH",
    "MODULEPATH"};

constexpr std::array kIgnoredVariables{
    // The login. A login into the sandbox brings its own terminal and locale.
    "_", "HOME", "USER", "USERNAME", "LOGNAME", "MAIL", "PWD", "OLDPWD", "SHLVL", "HOST", "HOSTNAME",
    "LANG", "LANGUAGE", "LC_*", "SSH_*", "SUDO_*", "XDG_*", "DBUS_*", "SYSTEMD_*", "INVOCATION_ID",
    "JOURNAL_STREAM", "MANAGERPID", "MEMORY_PRESSURE_*", "MOTD_SHOWN", "HUSHLOGIN", "GPG_*",
    "KRB5CCNAME", "DEBUGINFOD_URLS", "AGENTUSER*", "*_ASKPASS", "BROWSER",
    // The terminal and the shell's prompt.
    "TERM*", "COLORTERM", "COLORFGBG", "COLUMNS", "LINES", "LS_COLORS", "LSCOLORS", "LESSOPEN",
    "LESSCLOSE", "PS[0-9]", "PROMPT*", "HIST*", "TMUX*", "STY", "WINDOW*", "VTE_*", "KITTY_*",
    "ALACRITTY_*", "WEZTERM_*", "GHOSTTY_*", "KONSOLE_*", "ZELLIJ*", "VSCODE_*", "STARSHIP_*", "ZSH*",
    "P9K_*", "_P9K_*", "FZF_*", "ATUIN_*", "DIRENV_*", "FPATH", "SHELL_*",
    // The desktop.
    "DISPLAY", "WAYLAND_*", "XAUTHORITY", "XMODIFIERS", "XCURSOR_*", "DESKTOP_*", "SESSION_*",
    "GDMSESSION", "GDM_*", "GNOME_*", "GTK*", "GDK_*", "GIO_*", "GJS_*", "QT_*", "KDE_*", "IM_*",
    "CLUTTER_*", "PULSE_*", "WSL*", "ORIGINAL_*", "CHROME_*",
    // Where tools write, and what version managers remember. The agent has places of its own.
    "TMPDIR", "*CACHE*_DIR", "*CACHE", "*CACHE_PATH", "*_cache", "GOPATH", "GOBIN", "GEM_HOME", "GEM_PATH",
    "PYTHONUSERBASE", "GRADLE_USER_HOME", "CARGO_TARGET_DIR", "npm_config_prefix",
    "NPM_CONFIG_PREFIX", "BUN_INSTALL*", "DENO_INSTALL*", "UV_TOOL_*", "PIPX_*", "NVM_*", "FNM_*",
    "VOLTA_HOME", "SDKMAN_*", "*ENV_SHELL", "MISE_SHELL", "__MISE_*", "_CE_*", "_CONDA_*", "CONDA_SHLVL",
    "CONDA_PREFIX_*", "CONDA_PROMPT_*", "CONDA_PYTHON_EXE", "MAMBA_EXE", "VIRTUAL_ENV*",
    "HOMEBREW_REPOSITORY",
    // These describe the agent program that runs this command, if one does.
    "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SSE_PORT"};

constexpr std::array kSettingVariables{
    "TZ", "TIME_STYLE", "PAPERSIZE", "EDITOR", "VISUAL", "*PAGER", "LESS", "NO_COLOR", "FORCE_COLOR",
    "DO_NOT_TRACK", "*_TELEMETRY*", "SOURCE_DATE_EPOCH", "GIT_EDITOR", "GIT_AUTHOR_*",
    "GIT_COMMITTER_*", "GIT_LFS_*", "CC", "CXX", "CPP", "FC", "AR", "AS", "LD", "*FLAGS", "CMAKE_*",
    "*_NUM_THREADS", "OMP_*", "MKL_*", "CUDA_*", "PYTHON*", "MPLBACKEND", "PIP_*", "UV_*", "POETRY_*",
    "CONDA_*", "NODE_*", "npm_config_*", "NPM_CONFIG_*", "pnpm_config_*", "PNPM_*", "YARN_*", "BUN_*",
    "COREPACK_*", "PLAYWRIGHT_*", "CARGO_*", "RUST*", "CGO_*", "GOOS", "GOARCH", "GOAMD64", "GO111MODULE",
    "GONO*", "GOINSECURE", "GOTOOLCHAIN", "GOEXPERIMENT", "GODEBUG", "*JAVA_*OPT*", "MAVEN_OPTS",
    "GRADLE_OPTS", "DOTNET_*", "RUBY*", "RBENV_VERSION", "NODENV_VERSION", "ASDF_*", "HOMEBREW_*",
    "JULIA_*", "LUA_*PATH", "*_ROOT", "*SDK*",
    // Environment modules and Lmod.
    "MODULE*", "LOADEDMODULES", "_LMFILES_", "__MODULES_*", "LMOD_*", "_ModuleTable*", "__LMOD_*",
    "BASH_FUNC_module%%", "BASH_FUNC__module_raw%%", "BASH_FUNC_ml%%",
    // The agent programs.
    "*_BASE_URL", "*_MODEL", "CLAUDE_CODE_*", "DISABLE_*", "MAX_*_TOKENS", "MCP_*TIMEOUT", "AIDER_*",
    "COPILOT_*"};
// clang-format on

}  // namespace

VariableKind kind_of_variable(const std::string& name) {
  if (std::ranges::count(kLocatingVariables, name) != 0) return VariableKind::kLocating;
  if (matches_any(name, kIgnoredVariables)) return VariableKind::kIgnored;
  if (matches_any(name, kCertificateVariables)) return VariableKind::kCertificates;
  if (matches_any(name, kSearchPathVariables)) return VariableKind::kSearchPath;
  return matches_any(name, kSettingVariables) ? VariableKind::kSetting : VariableKind::kUnknown;
}

std::map<std::string, std::string> variables_to_record(
    const std::map<std::string, std::string>& all) {
  constexpr std::size_t kLongestVariableName = 128;
  std::map<std::string, std::string> recorded;
  std::size_t unknown = 0;
  for (const auto& [name, value] : all) {
    const VariableKind kind = kind_of_variable(name);
    if (kind == VariableKind::kIgnored || name.size() > kLongestVariableName || name.empty() ||
        !is_printable(name) || name.find('=') != name.npos) {
      continue;
    }
    // A registry's address is recorded whole, because its credentials are taken out later.
    if (kind == VariableKind::kLocating ||
        (kind != VariableKind::kUnknown && !is_credential(name, value))) {
      recorded[name] = value;
    } else if (++unknown <= kMaxUnknownVariables) {
      recorded[name] = "";
    }
  }
  return recorded;
}

}  // namespace agentuser::presets
