package toolchain

import "strings"

// shimDir is the directory, among the hooks' files, of those that are programs.
const shimDir = "bin"

// nodeShim is a `node` that loads our hook, whatever a wrapper has done to NODE_OPTIONS.
func nodeShim(env *environment) string {
	quotedPath := "'" + strings.ReplaceAll(env.given["PATH"], "'", `'\''`) + "'"
	return `#!/bin/sh
node=$(PATH=` + quotedPath + ` command -v node) || { echo 'sh: node: not found' >&2; exit 127; }
exec "$node" --require "${0%/*}/../hook.cjs" "$@"
`
}

// useNodeShim puts that `node` first on PATH.
func (e *environment) useNodeShim() {
	if path := e.given["PATH"]; path != "" {
		e.added["PATH"] = e.path(shimDir) + ":" + path
	}
}
