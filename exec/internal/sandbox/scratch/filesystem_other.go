//go:build !linux

package scratch

func unfitForBuilds(string) bool { return false }
