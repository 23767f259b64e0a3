package ci

import (
	"fmt"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// maxRequirements bounds what one branch demands.
const maxRequirements = 1000

// demands is what had to run, and what the user left out.
type demands struct {
	named    []string
	byBranch []forge.Requirement
	ignored  []string
}

// relevanceOf is how much a check says about the commit, given that whoever requires it by name wants it to count.
func (d demands) relevanceOf(c *forge.Check) forge.Relevance {
	switch {
	case c.Relevance == forge.Direct, d.names(c), c.Run != nil && d.names(c.Run):
		return forge.Direct
	case slices.ContainsFunc(d.byBranch, func(r forge.Requirement) bool { return matchesPattern(r, c) }):
		return forge.Indirect
	}
	return c.Relevance
}

// names reports whether the user or a branch requires this very check, and not just one like it.
func (d demands) names(c *forge.Check) bool {
	if slices.ContainsFunc(d.named, c.Named) {
		return true
	}
	return slices.ContainsFunc(d.byBranch, func(r forge.Requirement) bool {
		switch r.Kind {
		case document.RequiredPipeline:
			return false
		case document.RequiredPattern:
			return c.Name == r.Name
		}
		return matches(r, c)
	})
}

func matchesPattern(r forge.Requirement, c *forge.Check) bool {
	return r.Pattern != nil && r.Pattern.MatchString(c.Name)
}

// matches reports whether a check is of the kind, the name and the app that a branch requires.
func matches(r forge.Requirement, c *forge.Check) bool {
	switch r.Kind {
	case document.RequiredCheck:
		return c.Source != record.WorkflowRuns && c.Named(r.Name) && (r.App == 0 || r.App == c.App)
	case document.RequiredPattern:
		return matchesPattern(r, c)
	case document.RequiredWorkflow:
		// The path of another repository's workflow begins with that repository.
		return r.Name != "" && (c.WorkflowFile == r.Name || strings.HasSuffix(c.WorkflowFile, "/"+r.Name))
	case document.RequiredPipeline:
		return c.Source == record.Pipelines && c.Run == nil && c.Relevance == forge.Direct
	}
	return false
}

// unmet describes each demand that the checks do not meet.
func (d demands) unmet(checks []*forge.Check) []string {
	var unmet []string
	for _, name := range d.named {
		if !allSucceeded(name, checks) {
			unmet = append(unmet, name)
		}
	}
	for _, requirement := range d.byBranch {
		meets := func(c *forge.Check) bool { return meetsBranch(c) && matches(requirement, c) }
		if !slices.ContainsFunc(checks, meets) {
			unmet = append(unmet, describe(requirement))
		}
	}
	return unmet
}

func allSucceeded(name string, checks []*forge.Check) bool {
	found := false
	for _, c := range checks {
		if !c.Counts() || !c.Named(name) {
			continue
		}
		if c.State != document.CheckSuccess {
			return false
		}
		found = true
	}
	return found
}

// meetsBranch lets the user excuse a required check that is the asking job itself, or was skipped. One
// that failed or is missing cannot be excused.
func meetsBranch(c *forge.Check) bool {
	switch {
	case c.Superseded, c.Rerunning:
		return false
	case c.Ignored:
		return c.State == document.CheckPending || !blocksPass(c)
	}
	return c.Counts() && c.State == document.CheckSuccess
}

func describe(r forge.Requirement) string {
	switch {
	case r.Kind == document.RequiredPipeline:
		return "a pipeline"
	case r.App != 0:
		return fmt.Sprintf("%s (from app %d)", r.Name, r.App)
	}
	return r.Name
}
