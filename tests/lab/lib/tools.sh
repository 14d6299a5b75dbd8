# shellcheck shell=bash
# Programs that Debian does not have. Each is cached alone and appears in the lab as /lab/tools/NAME.

declare -A LAB_NPM_TOOLS=(
  [claude]=@anthropic-ai/claude-code@2.1.358
  [codex]=@openai/codex@0.177.3
  [gemini]=@google/gemini-cli@0.72.0
  [opencode]=opencode-ai@1.19.5
  [copilot]=@github/copilot@1.0.102
  [husky]=husky@9.1.7
  [pnpm]=pnpm@12.30.1
  [yarn]=yarn@1.22.22
  [bun]=bun@1.5.0
  [playwright]=playwright-core@1.66.1
  [srt]=@anthropic-ai/sandbox-runtime@0.0.84
)
declare -A LAB_CONDA_TOOLS=(
  [node]='nodejs=22'
  [uv]='uv'
  [mise]='mise'
  [gh]='gh'
  [go]='go-nocgo=1.26'
  [rust]="--no-deps rust=1.96 rust-std-$(uname -m)-unknown-linux-gnu=1.96"
  [conda]='python=3.12 conda'
)
# Without micromamba, the npm registry supplies these in place of conda-forge's nodejs.
LAB_NODE_FROM_NPM=("node-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')@22.22.3" npm@10.9.11)

MICROMAMBA_ADVICE='install micromamba (https://mamba.readthedocs.io) as /usr/local/bin/micromamba'

has_micromamba() { command -v micromamba >/dev/null; }

LAB_TOOLS=(node claude codex gemini opencode copilot husky pnpm yarn bun playwright)
if has_micromamba; then LAB_TOOLS+=(uv mise gh go rust conda); fi
read -ra LAB_TOOLS <<<"${AGENTUSER_LAB_TOOLS-${LAB_TOOLS[*]}}"

from_conda_forge() {
  local prefix=$1 name=$2 specification
  read -ra specification <<<"${LAB_CONDA_TOOLS[$name]}"
  # Its own download directory, so that several can run at once and none is left behind.
  micromamba create --yes --quiet --no-pyc --override-channels --channel conda-forge \
    --root-prefix "$prefix.downloads" --prefix "$prefix" --relocate-prefix "/lab/tools/$name" \
    "${specification[@]}"
  rm -rf "$prefix.downloads" "$prefix"/share/{doc,man}
}

# npm_pack DIRECTORY PACKAGE...: downloads the packages' archives, and runs none of their scripts.
npm_pack() {
  local directory=$1 root=$1/root file
  shift
  if command -v npm >/dev/null; then
    (cd "$directory" && npm pack --cache cache "$@")
    return
  fi
  # Debian's npm needs hundreds of packages, so it goes in a root of its own, with this machine's network settings.
  bootstrap "$root" npm,ca-certificates
  for file in /etc/{hosts,resolv.conf,ssl/certs/ca-certificates.crt} ~/.npmrc; do
    if [[ -f $file ]]; then install -D -m 0600 "$file" "$root$file"; fi
  done
  NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt PATH=/usr/sbin:/usr/bin:/sbin:/bin chroot "$root" npm pack "$@"
  mv "$root"/*.tgz "$directory/"
}

# Lays Node out as nvm would. Debian's own will not do: it cannot be moved into a home, and Debian 12's is too old.
node_from_npm() {
  local prefix=$1 downloads=$1/downloads
  mkdir -p "$downloads" "$prefix/lib/node_modules/npm"
  npm_pack "$downloads" "${LAB_NODE_FROM_NPM[@]}"
  tar -xf "$downloads"/node-*.tgz -C "$prefix" --strip-components=1 --no-same-owner package/bin/node
  tar -xf "$downloads"/npm-*.tgz -C "$prefix/lib/node_modules/npm" --strip-components=1 --no-same-owner
  ln -s ../lib/node_modules/npm/bin/npm-cli.js "$prefix/bin/npm"
  ln -s ../lib/node_modules/npm/bin/npx-cli.js "$prefix/bin/npx"
  chmod 0755 "$prefix"/bin/*
  rm -rf --one-file-system "$downloads"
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
  elif has_micromamba; then
    cached "$name" "${LAB_CONDA_TOOLS[$name]}" from_conda_forge "$name"
  elif [[ $name == node ]]; then
    cached node "${LAB_NODE_FROM_NPM[*]}" node_from_npm
  else
    die "$name comes from conda-forge, and micromamba is not on PATH"$'\n'"  try: $MICROMAMBA_ADVICE"
  fi
}

fetch_tools() {
  local name
  for name in "${LAB_TOOLS[@]}"; do tool_directory "$name" >/dev/null; done
}
