package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"fornax-acquire-exec/exec/internal/ci/forge"
	"fornax-acquire-exec/exec/internal/ci/rest"
	"fornax-acquire-exec/internal/record/document"
)

// These replies are decoded here, because go-github v60 fails on any type of rule that it does not know.

type branch struct {
	Name       string      `json:"name"`
	Protected  *bool       `json:"protected"`
	Protection *protection `json:"protection"`
}

type protection struct {
	Enabled      *bool `json:"enabled"`
	StatusChecks *struct {
		Contexts []string `json:"contexts"`
		Checks   []struct {
			Context string `json:"context"`
			AppID   int64  `json:"app_id"`
		} `json:"checks"`
	} `json:"required_status_checks"`
}

type ruleParameters struct {
	StatusChecks []struct {
		Context       string `json:"context"`
		IntegrationID int64  `json:"integration_id"`
	} `json:"required_status_checks"`
	Workflows []struct {
		Path string `json:"path"`
	} `json:"workflows"`
}

// Requirements implements forge.Repository. Protection and rulesets are separate, and both bind.
func (r *Repository) Requirements(ctx context.Context, name string) ([]forge.Requirement, error) {
	found, _, err := rest.Get[branch](ctx, r.client, r.path("branches/"+url.PathEscape(name)))
	if err != nil {
		return nil, err
	}
	// A renamed branch answers under its old name, and its rules do not.
	found.Name = cmp.Or(found.Name, name)
	if err := forge.CheckBranchName(found.Name); err != nil {
		return nil, r.client.Fault(err)
	}
	byProtection, protectionErr := r.requiredByProtection(ctx, found)
	byRulesets, rulesetsErr := r.requiredByRulesets(ctx, found.Name)
	return slices.Concat(byProtection, byRulesets), cmp.Or(protectionErr, rulesetsErr)
}

func (r *Repository) requiredByProtection(ctx context.Context, b branch) ([]forge.Requirement, error) {
	isFalse := func(flag *bool) bool { return flag != nil && !*flag }
	if b.Protection != nil && b.Protection.StatusChecks != nil {
		return b.Protection.requirements(), nil
	}
	if isFalse(b.Protected) || b.Protection != nil && isFalse(b.Protection.Enabled) {
		return nil, nil
	}
	// The branch does not show its protection to this reader. Only an administrator may ask for it.
	path := r.path("branches/" + url.PathEscape(b.Name) + "/protection")
	full, _, err := rest.Get[protection](ctx, r.client, path)
	if fault, ok := errors.AsType[*rest.Fault](err); ok && fault.Said == "Branch not protected" {
		return nil, nil
	}
	if planHasNoRules(err) {
		return nil, nil
	}
	return full.requirements(), err
}

// planHasNoRules knows the answer for a private repository on the free plan, where no protection or ruleset binds.
func planHasNoRules(err error) bool {
	fault, ok := errors.AsType[*rest.Fault](err)
	return ok && fault.Status == http.StatusForbidden &&
		strings.HasPrefix(fault.Said, "Upgrade to GitHub Pro or make this repository public")
}

func (p protection) requirements() []forge.Requirement {
	if p.StatusChecks == nil {
		return nil
	}
	var required []forge.Requirement
	listed := map[string]bool{}
	for _, check := range p.StatusChecks.Checks {
		listed[check.Context] = true
		required = append(required, requirement(document.RequiredCheck, check.Context, check.AppID))
	}
	for _, name := range p.StatusChecks.Contexts {
		if !listed[name] {
			required = append(required, requirement(document.RequiredCheck, name, 0))
		}
	}
	return required
}

func (r *Repository) requiredByRulesets(ctx context.Context, branch string) ([]forge.Requirement, error) {
	get := func(ctx context.Context, number, size int) (rest.Page[json.RawMessage], error) {
		path := r.path(fmt.Sprintf("rules/branches/%s?page=%d&per_page=%d", url.PathEscape(branch), number, size))
		rules, reply, err := rest.Get[[]json.RawMessage](ctx, r.client, path)
		more := rest.LinksToNext(reply.Header) || len(rules) == size
		return rest.Page[json.RawMessage]{Items: rules, Total: rest.NoTotal, More: more}, err
	}
	id := func(rule json.RawMessage) string { return string(rule) }
	rules, err := rest.List[json.RawMessage]{Get: get, ID: id}.Read(ctx, r.client)
	if planHasNoRules(err) && len(rules) == 0 {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var required []forge.Requirement
	for _, rule := range rules {
		more, err := requiredByRule(rule)
		if err != nil {
			return required, r.client.Fault(err)
		}
		required = append(required, more...)
	}
	return required, nil
}

// requiredByRule looks at the parameters of only the two types of rule that demand checks.
func requiredByRule(text json.RawMessage) ([]forge.Requirement, error) {
	var rule struct {
		Type       string          `json:"type"`
		Parameters json.RawMessage `json:"parameters"`
	}
	if err := json.Unmarshal(text, &rule); err != nil || rule.Type == "" {
		return nil, errors.New("a rule has no type")
	}
	if rule.Type != "required_status_checks" && rule.Type != "workflows" {
		return nil, nil
	}
	var parameters ruleParameters
	err := json.Unmarshal(rule.Parameters, &parameters)
	if err != nil || parameters.StatusChecks == nil && parameters.Workflows == nil {
		return nil, fmt.Errorf("a %s rule does not say what it requires", rule.Type)
	}
	var required []forge.Requirement
	for _, check := range parameters.StatusChecks {
		required = append(required, requirement(document.RequiredCheck, check.Context, check.IntegrationID))
	}
	for _, workflow := range parameters.Workflows {
		required = append(required, requirement(document.RequiredWorkflow, workflow.Path, 0))
	}
	return required, nil
}

// requirement takes an app of -1, as of 0, for any.
func requirement(kind document.RequirementKind, name string, app int64) forge.Requirement {
	return forge.Requirement{Requirement: document.Requirement{Kind: kind, Name: name, App: max(app, 0)}}
}
