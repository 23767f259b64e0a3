// Package metadata lets a run change the modes, owners, times and attributes of its own files only. Landlock has no
// rights for those, so the seccomp filter passes the calls to the supervisor.
//
// The kernel never makes such a call for the command. The supervisor copies the arguments once, opens the file that
// they name, decides on that descriptor, and changes the file through the same descriptor. So nothing that the command
// does meanwhile can put another file in its place, and a mistake in following a path can only pick another of the
// run's own files.
package metadata

// Writable is where a run may write. Each path is a real one, and stands for all that is under it. The run must be
// unable to move or link any other file to there.
type Writable struct {
	// Private were made for the run, or for earlier ones of the same invocation.
	Private []string
	// InPlace are the user's, lent to the run. A file there that also has a name elsewhere is not the run's.
	InPlace []string
	// Shared are open to other programs too. What they hold at the start is not the run's.
	Shared []string
	// Truncation is set to keep truncate to the run's own files too, which Landlock does only from ABI 3.
	Truncation bool
}
