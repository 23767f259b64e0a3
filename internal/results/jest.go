package results

import "fornax-acquire-exec/internal/toolchain"

var jestFormat = format{
	name:        toolchain.Jest,
	newParser:   byTotals(toolchain.Jest, `^Tests: +(\d+ [a-z]+, )*\d+ total$|^No tests found, exiting with code`),
	mayPrintTAP: true,
	openers:     []string{"Tests:  ", "Test Suites: ", "No tests found"},
	signs: []sign{
		cannotFetch("Validation Error:", "Preset ", " not found"),
		cannotFetch("Validation Error:", "Test environment ", " cannot be found"),
		cannotFetch("Validation Error:", "Module ", " option was not found"),
		misused("Unrecognized option ", "Unrecognized CLI Parameter"),
		foundNoTests("No tests found, exiting with code"),
	},
}
