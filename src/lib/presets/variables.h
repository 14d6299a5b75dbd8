#pragma once

#include <array>

namespace agentuser::presets {

/// The variables of the owner's shell that say where their tools and registries are. `create` and
/// `modify` record those that are set. None enters a sandbox unless a preset passes it on.
inline constexpr std::array kRecordedVariables = {
    "PATH",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "GIT_CONFIG_GLOBAL",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "CARGO_HOME",
    "MISE_DATA_DIR",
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
};

}  // namespace agentuser::presets
