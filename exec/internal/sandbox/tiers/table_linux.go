package tiers

import (
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/landlock"
	"fornax-acquire-exec/exec/internal/sandbox/namespaces"
	"fornax-acquire-exec/exec/internal/sandbox/process"
	"fornax-acquire-exec/internal/record"
)

var backends = map[record.Tier]sandbox.Backend{
	record.Namespaces: namespaces.Backend{},
	record.Landlock:   landlock.Backend{},
	record.Process:    process.Backend{},
}
