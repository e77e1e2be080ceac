#!/usr/bin/env bash
# Formats, lints and type-checks the HTML report's sources. With --fix it reformats them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

page=src/report/page
packages=(prettier@3.6.2 oxlint@1.20.0 typescript@5.9.3)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/temper/web-tools

if [[ $(cat "$folder/installed" 2>/dev/null) != "${packages[*]}" ]]; then
  mkdir -p "$folder"
  npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$folder" "${packages[@]}"
  echo "${packages[*]}" >"$folder/installed"
fi
PATH=$folder/node_modules/.bin:$PATH

mode=--check
[[ ${1:-} == --fix ]] && mode=--write
prettier --log-level warn --print-width 100 "$mode" "$page"/*.{html,css,js,ts}
# The scripts share one scope, so a name that one of them leaves unused is used by another.
oxlint --deny-warnings --deny correctness --allow no-unused-vars "$page"/*.js
tsc --noEmit --strict --noUnusedLocals --noUnusedParameters --allowJs --checkJs --skipLibCheck \
  --target es2022 "$page"/*.{js,ts}
