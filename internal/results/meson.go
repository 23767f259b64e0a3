package results

import "fornax-acquire-exec/internal/toolchain"

var mesonFormat = format{
	name: toolchain.Meson,
	diagnostics: []diagnostic{
		usageError("meson: error: unrecognized arguments"),
		usageError("ERROR: No such build data file as"),
		foundNoTests("No suitable tests defined."),
	},
}
