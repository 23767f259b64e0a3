//go:build !linux

package tiers

import (
	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/process"
	"fornax-acquire-exec/internal/record"
)

var backends = map[record.Tier]sandbox.Backend{record.Process: process.Backend{}}
