package document

import "fornax-acquire-exec/internal/record"

// An Artifact is a file that a run wrote. Its path starts at Command.ArtifactDir.
type Artifact struct {
	Path   string        `json:"path"`
	Bytes  int64         `json:"bytes"`
	SHA256 record.Digest `json:"sha256"`
}

// A LeftArtifact is a path or a glob, and why nothing came of it.
type LeftArtifact struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}
