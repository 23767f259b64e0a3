package results

import "fornax-acquire-exec/internal/toolchain"

var mochaFormat = format{
	name:        toolchain.Mocha,
	newParser:   byTotals(toolchain.Mocha, `^  \d+ (passing \(\d+\w+\)|pending|failing)$`),
	mayPrintTAP: true,
	openers:     []string{"  0 ", "  1", "  2", "  3", "  4", "  5", "  6", "  7", "  8", "  9"},
	signs: []sign{
		misused("Error: Not enough arguments following: "),
		foundNoTests("Error: No test files found"),
	},
}
