package rerun

import (
	"time"

	"golang.org/x/sys/unix"

	"fornax-acquire-exec/exec/internal/gate"
)

// starve stops the run's processes for most of the time, as a container's CPU quota does. Unlike a busy loop beside
// them, that takes nothing from the host. They are running again once the function that it returns has returned.
func (t *processTree) starve() (end func()) {
	ending := make(chan struct{})
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-ending:
				return
			case <-time.After(gate.StarvedSlice):
			}
			t.signal(unix.SIGSTOP)
			time.Sleep(gate.StarvedPause)
			t.signal(unix.SIGCONT)
		}
	}()
	return func() {
		close(ending)
		<-ended
	}
}
