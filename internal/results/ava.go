package results

import "fornax-acquire-exec/internal/toolchain"

var avaFormat = format{
	name: toolchain.Ava,
	newParser: byTotals(toolchain.Ava,
		`^  \d+ (tests? (passed|failed|skipped|todo)|known failures?|hooks? failed|`+
			`uncaught exceptions?|unhandled rejections?)$`),
	mayPrintTAP:   true,
	startPrefixes: indentedCounts,
	diagnostics: []diagnostic{
		usageError("The --concurrency or -c flag must be"),
		foundNoTests("Couldn’t find any files to test"),
		foundNoTests("Couldn’t find any matching tests"),
	},
}
