package sandbox

import (
	"io/fs"
	"os"

	"fornax-acquire-exec/internal/fspath"
	"fornax-acquire-exec/internal/input"
)

const maxSettings = 1 << 20

// A host is all that planning a view may ask of a file system. It is no fs.FS, whose names must be text.
type host struct {
	node func(path string) fspath.Node
	list func(dir string) ([]fs.DirEntry, error)
	read func(path string) ([]byte, error)
}

// thisHost reads the real file system, and asks about each path once.
func thisHost() host {
	looked := map[string]fspath.Node{}
	return host{
		list: os.ReadDir,
		read: func(path string) ([]byte, error) { return input.File(os.OpenFile, path, maxSettings) },
		node: func(path string) fspath.Node {
			if _, asked := looked[path]; !asked {
				looked[path] = fspath.LookAt(path)
			}
			return looked[path]
		},
	}
}
