package results

import "fornax-acquire-exec/internal/lazy"

var pythonFormat = format{
	diagnostics: []diagnostic{
		cannotFetch("Failed to establish a new connection", "No matching distribution found"),
		cannotFetch("error: Failed to fetch: `http"),
		cannotFetch("Failed to download `", "dns error"),
		cannotFetch("Failed to fetch: `http", "dns error"),
		cannotFetch("error: Failed to spawn: `"),
		cannotFetch("toolchain.Command not found: pytest"),
	},
	missing: missingPythonModule,
}

var noModule = lazy.Regexp(
	`(?m)^(?:E\s+)?(?:(?:ModuleNotFound|Import)Error|\S*python[\d.]*): No module named '?(\w+)(\.)?`)

// missingPythonModule names a module that could not be imported because it is not installed.
func missingPythonModule(text string, tree Checkout) string {
	match := noModule().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	name := match[1]
	dirs := []string{"", "tests/", "test/"}
	if match[2] != "" { // else what lies in these is only not installed
		dirs = append(dirs, "src/", "lib/")
	}
	for _, dir := range dirs {
		if tree.has(dir+name, dir+name+".py") {
			return ""
		}
	}
	return name
}
