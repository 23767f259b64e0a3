package series

import (
	"context"

	"fornax-acquire-exec/exec/internal/rerun"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/termtext"
)

const (
	stepOutputHead = 16 << 10
	stepOutputTail = 48 << 10
)

// A preparation is what a site remembers of its prepare steps.
type preparation struct{}

// Prepare runs the Plan's steps in order, and stops at the first that fails.
func (site *Site) Prepare(ctx context.Context) ([]record.Prepared, error) {
	var prepared []record.Prepared
	for i, launch := range site.terms.Prepare {
		site.watcher.Progress("preparing: " + termtext.Command(launch.Argv))
		clip := site.watcher.Redactor.Clip(stepOutputHead, stepOutputTail)
		order := rerun.Order{Step: i + 1, Dirs: site.nextDirs(0)}
		ending, err := site.launch(ctx, order, rerun.Outlets{Output: clip, Doors: shut})
		if err != nil {
			return prepared, err
		}
		_ = ending.Tree.Close() // there may be none
		output, _ := maskedOutput(clip, stepOutputHead, stepOutputTail)
		prepared = append(prepared, record.Prepared{
			Argv:         launch.Argv,
			ExitCode:     ending.Run.ExitCode,
			Output:       output,
			HostsReached: []string{},
			HostsRefused: []string{},
		})
		if err := whyCutShort(ctx, ending, launch.Timeout); err != nil {
			return prepared, err
		}
		if code := ending.Run.ExitCode; code == nil || *code != 0 {
			return prepared, record.Because(record.BuildFailed, "`%s` failed", termtext.Command(launch.Argv))
		}
	}
	return prepared, nil
}

func shut(doors rerun.Doors) {
	if doors.Proxy != nil {
		doors.Proxy.Close()
	}
	for _, port := range doors.Ports {
		port.Close()
	}
}

// explain adds to the result of the command what the preparation knows of its cause.
func (site *Site) explain(result record.Result) record.Result { return result }

// releaseKept lets the store evict what the site was using.
func (site *Site) releaseKept() {}
