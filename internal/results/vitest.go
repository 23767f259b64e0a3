package results

import "fornax-acquire-exec/internal/toolchain"

var vitestFormat = format{
	name:        toolchain.Vitest,
	newParser:   byTotals(toolchain.Vitest, `^ +Tests  (\d+ .* \(\d+\)|no tests)$|^No test files found, exiting with code`),
	mayPrintTAP: true,
	openers:     []string{"      Tests  ", " Test Files  ", "No test files found"},
	signs: []sign{
		cannotFetch("MISSING DEPENDENCY"),
		misused("CACError: "),
		foundNoTests("No test files found"),
	},
}
