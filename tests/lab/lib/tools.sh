# shellcheck shell=bash
# Programs that Debian does not have. Each is cached alone and appears in the lab as /lab/tools/NAME.

declare -A LAB_NPM_TOOLS=(
  [claude]=@anthropic-ai/claude-code@2.1.358
  [codex]=@openai/codex@0.177.3
  [gemini]=@google/gemini-cli@0.72.0
  [srt]=@anthropic-ai/sandbox-runtime@0.0.84
)
declare -A LAB_CONDA_TOOLS=(
  [node]='nodejs=22'
  [uv]='uv'
  [mise]='mise'
  [go]='go-nocgo=1.26'
  [rust]="--no-deps rust=1.96 rust-std-$(uname -m)-unknown-linux-gnu=1.96"
  [conda]='python=3.12 conda'
)
read -ra LAB_TOOLS <<<"${AGENTUSER_LAB_TOOLS-node claude codex gemini uv mise go rust conda}"

from_conda_forge() {
  local prefix=$1 name=$2 specification
  read -ra specification <<<"${LAB_CONDA_TOOLS[$name]}"
  # Its own download directory, so that several can run at once and none is left behind.
  micromamba create --yes --quiet --no-pyc --override-channels --channel conda-forge \
    --root-prefix "$prefix.downloads" --prefix "$prefix" --relocate-prefix "/lab/tools/$name" \
    "${specification[@]}"
  rm -rf "$prefix.downloads" "$prefix"/share/{doc,man}
}

node_from_its_makers() {
  local prefix=$1 site=${NVM_NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v22.x machine sum archive
  machine=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
  install_on_host curl ca-certificates
  read -r sum archive < <(curl -fsSL "$site/SHASUMS256.txt" | grep "linux-$machine.tar.gz$")
  mkdir "$prefix"
  curl -fsSL -o "$prefix/$archive" "$site/$archive"
  sha256sum --check <<<"$sum  $prefix/$archive"
  tar -xf "$prefix/$archive" -C "$prefix" --strip-components=1 --no-same-owner
  rm "$prefix/$archive"
}

# npm_of NODE_DIRECTORY ARGUMENT...
npm_of() { PATH=$1/bin:$PATH node "$1/lib/node_modules/npm/bin/npm-cli.js" --no-audit --no-fund "${@:2}"; }

from_npm() {
  local prefix=$1 package=$2 node=$3
  npm_of "$node" install --global --prefix "$prefix" --cache "$prefix.downloads" "$package"
  rm -rf "$prefix.downloads"
}

# Prints the directory of one tool.
tool_directory() {
  local name=$1 node
  if [[ -v LAB_NPM_TOOLS[$name] ]]; then
    node=$(tool_directory node)
    cached "$name" "${LAB_NPM_TOOLS[$name]}" from_npm "${LAB_NPM_TOOLS[$name]}" "$node"
  elif [[ ! -v LAB_CONDA_TOOLS[$name] ]]; then
    die "no tool is called $name"
  elif command -v micromamba >/dev/null; then
    cached "$name" "${LAB_CONDA_TOOLS[$name]}" from_conda_forge "$name"
  elif [[ $name == node ]]; then
    cached node 'release 22' node_from_its_makers
  else
    die "the tests need $name from conda-forge, and micromamba is not on PATH"$'\n' \
      " try: install micromamba, or do without it: AGENTUSER_LAB_TOOLS='node claude codex gemini'"
  fi
}

fetch_tools() {
  local name
  for name in "${LAB_TOOLS[@]}"; do tool_directory "$name" >/dev/null; done
}
