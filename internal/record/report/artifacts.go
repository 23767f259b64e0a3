package report

import (
	"fornax-acquire-exec/internal/record/document"
)

// artifactFacts say which files came out, and which did not.
func artifactFacts(r *document.Record) []fact {
	var facts []fact
	if len(r.Artifacts) > 0 && r.Command != nil {
		var paths []string
		for _, artifact := range r.Artifacts {
			paths = append(paths, artifact.Path)
		}
		facts = append(facts, factf("files", "in %s: %s", r.Command.ArtifactDir, some(paths)))
	}
	for _, left := range r.ArtifactsLeft[:min(len(r.ArtifactsLeft), mostNamed)] {
		facts = append(facts, factf("no file", "%s: %s", left.Path, left.Why))
	}
	if more := len(r.ArtifactsLeft) - mostNamed; more > 0 {
		facts = append(facts, factf("no file", "for %d more, which the record lists", more))
	}
	return facts
}
