package record

// A Decision is what a gate or an approval said.
type Decision string

// The decisions.
const (
	Allow      Decision = "allow"
	Deny       Decision = "deny"
	NotReached Decision = "not_reached"
)

// Gates holds the decision of each gate.
type Gates struct {
	HostPolicy     Decision `json:"host_policy"`
	ExecutorGrants Decision `json:"executor_grants"`
}

// NotAsked is the gates of an attempt that ended before gate 1.
func NotAsked() Gates { return Gates{HostPolicy: NotReached, ExecutorGrants: NotReached} }

// HostDenied is the gates of an attempt that gate 1 refused.
func HostDenied() Gates { return Gates{HostPolicy: Deny, ExecutorGrants: NotReached} }

// BothAllowed is the gates of an attempt that may go on.
func BothAllowed() Gates { return Gates{HostPolicy: Allow, ExecutorGrants: Allow} }

// StoppedAtGrants is the gates of an attempt that gate 1 allowed, and that err ended before gate 2 had.
func StoppedAtGrants(err error) Gates {
	if IsRefusal(err) {
		return Gates{HostPolicy: Allow, ExecutorGrants: Deny}
	}
	return Gates{HostPolicy: Allow, ExecutorGrants: NotReached}
}

// IsRefusal reports whether err says that something is not allowed, as opposed to not possible.
func IsRefusal(err error) bool {
	return err != nil && ResultOf(err).Reason.Meaning().Exit == ExitRefused
}

// A GrantKind is a way of passing gate 2.
type GrantKind string

// The kinds of grant.
const (
	ByRule         GrantKind = "rule"
	ByPrefix       GrantKind = "prefix"
	ByRepoApproval GrantKind = "repo_approval"
	ByTrustFlag    GrantKind = "trust_flag"
	ByCIRepo       GrantKind = "ci_repo"
)

// A Grant is what let an attempt through gate 2.
type Grant struct {
	Kind   GrantKind `json:"kind"`
	Name   string    `json:"name"`
	Reason string    `json:"reason,omitempty"`
}
