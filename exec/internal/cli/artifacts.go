package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/gate"
	"fornax-acquire-exec/internal/fspath"
)

const maxArtifactGlobs = 32

func defineArtifactFlags(flags *pflag.FlagSet, r *gate.Request) {
	listFlag(flags, &r.Artifacts, "artifact", "GLOB", "hand back these files, if the run wrote them")
	textFlag(flags, "artifact-dir", "DIR", "where those files go", func(dir string) error {
		cwd, err := os.Getwd()
		r.ArtifactDir = filepath.Clean(fspath.Join(fspath.Real(cwd), dir))
		return err
	})
}

func checkArtifactFlags(r gate.Request) error {
	switch {
	case (len(r.Artifacts) > 0) != (r.ArtifactDir != ""):
		return errors.New("--artifact GLOB and --artifact-dir DIR go together")
	case len(r.Artifacts) > maxArtifactGlobs:
		return fmt.Errorf("--artifact: the limit is %d globs", maxArtifactGlobs)
	}
	return nil
}
