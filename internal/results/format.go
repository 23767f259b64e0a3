// Package results turns what test runners print and write into per-test results and a verdict. All that it reads
// is the checkout's word about itself, and it reads it in bounded memory. No gate imports it.
//
// Each runner, and each wrapper that starts runners, has one value of the type format, beside its parser.
package results

import "fornax-acquire-exec/internal/record"

// A format is how one test runner or wrapper tells its results. Any field may be empty.
type format struct {
	// name is that of the runner in package toolchain. A wrapper has none.
	name record.Runner
	// mayPrintTAP is set if the runner can be told to print TAP, so that its own parser cannot have all the output.
	mayPrintTAP bool
	// alwaysReports is set if silence means that no test ran, whatever flags the runner was given.
	alwaysReports bool
	newParser     func(*Run) parser
	// startPrefixes are the starts of the lines at which its parser takes over a wrapper's output.
	startPrefixes []string
	// collect reads what the run left in files.
	collect func(*Run, Ending)
	// exitCodes are those that are not the code's failure when no test ran.
	exitCodes   map[int]record.Reason
	diagnostics []diagnostic
	// missing returns the third-party module that text says could not be loaded, or "".
	missing func(text string, tree Checkout) string
}

var formats = []*format{
	&gotestsumFormat, &ginkgoFormat,
	&goFormat, &cargoFormat, &pytestFormat, &unittestFormat, &pythonFormat,
	&npmFormat, &jestFormat, &vitestFormat, &mochaFormat, &nodeFormat, &avaFormat, &jasmineFormat, &uvuFormat,
	&mavenFormat, &gradleFormat, &ctestFormat, &rspecFormat, &phpunitFormat,
	&mesonFormat, &automakeFormat, &nextestFormat, &minitestFormat,
	&batsFormat, &tapFormat, &makeFormat, &shellFormat,
	&taskRunnerFormat,
	&closingFormat, // last, so that it gets only what no runner's parser took
}

// formatOf returns the format of the runner of that name, or nil.
func formatOf(name record.Runner) *format {
	for _, f := range formats {
		if name != "" && f.name == name {
			return f
		}
	}
	return nil
}
