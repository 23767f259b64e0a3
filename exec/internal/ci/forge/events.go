package forge

// actionsEvents holds the events of GitHub Actions, whose names Gitea and Forgejo share.
var actionsEvents = map[string]Relevance{
	"push":              Direct,
	"pull_request":      Direct,
	"merge_group":       Direct,
	"workflow_dispatch": Direct,
	"workflow_call":     Direct,
	"create":            Direct,
	"release":           Direct,
	"deployment":        Direct,
	"deployment_status": Direct,

	// These have the commit's code at hand, and are as often a bot as a test.
	"schedule":                    Indirect,
	"dynamic":                     Indirect,
	"pull_request_review":         Indirect,
	"pull_request_review_comment": Indirect,
	"registry_package":            Indirect,

	// This shows on a pull request's head, and runs another branch's code.
	"pull_request_target": Unrelated,

	// These show on the default branch's tip, whatever set them off.
	"branch_protection_rule": Unrelated,
	"check_run":              Unrelated,
	"check_suite":            Unrelated,
	"delete":                 Unrelated,
	"discussion":             Unrelated,
	"discussion_comment":     Unrelated,
	"fork":                   Unrelated,
	"gollum":                 Unrelated,
	"image_version":          Unrelated,
	"issue_comment":          Unrelated,
	"issues":                 Unrelated,
	"label":                  Unrelated,
	"milestone":              Unrelated,
	"page_build":             Unrelated,
	"public":                 Unrelated,
	"repository_dispatch":    Unrelated,
	"status":                 Unrelated,
	"watch":                  Unrelated,
	"workflow_run":           Unrelated,
}

// RelevanceOfActionsEvent classes an event. One that is not known can neither hide a failure nor make a pass.
func RelevanceOfActionsEvent(event string) (relevance Relevance, known bool) {
	relevance, known = actionsEvents[event]
	if !known {
		return Indirect, false
	}
	return relevance, true
}
