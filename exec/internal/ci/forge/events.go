package forge

// actionsEvents holds the events of GitHub Actions, whose names Gitea and Forgejo share.
var actionsEvents = map[string]Bearing{
	"push":              Proves,
	"pull_request":      Proves,
	"merge_group":       Proves,
	"workflow_dispatch": Proves,
	"workflow_call":     Proves,
	"create":            Proves,
	"release":           Proves,
	"deployment":        Proves,
	"deployment_status": Proves,

	// These have the commit's code at hand, and are as often a bot as a test.
	"schedule":                    Warns,
	"dynamic":                     Warns,
	"pull_request_review":         Warns,
	"pull_request_review_comment": Warns,
	"registry_package":            Warns,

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

// BearingOfActionsEvent classes an event. One that is not known can neither hide a failure nor make a pass.
func BearingOfActionsEvent(event string) (bearing Bearing, known bool) {
	bearing, known = actionsEvents[event]
	if !known {
		return Warns, false
	}
	return bearing, true
}
