package question

import "context"

// whyInTurn is empty if runs can go on side by side.
func (s *Session) whyInTurn(ctx context.Context) string {
	switch {
	case s.terms.WriteTree:
		return "write_tree gives them all one checkout"
	case s.terms.Command.Network:
		return "network = true gives them all one loopback"
	}
	s.askLoopback.Do(func() { s.ownLoopback = s.runner.GivesOwnLoopback(ctx) })
	if !s.ownLoopback {
		return "only the namespaces tier gives each its own loopback"
	}
	return ""
}

// workers is how many repeats can run side by side. If that is fewer than were asked for, it says why.
func (s *Session) workers(ctx context.Context, repeat int) (workers int, whyInTurn string) {
	workers = min(s.terms.Request.Jobs, repeat)
	if workers == 1 {
		return 1, ""
	}
	if why := s.whyInTurn(ctx); why != "" {
		return 1, why
	}
	return workers, ""
}

// Lanes is how many different runs can go on at once. Through a port of the host, one could change another's result.
func (s *Session) Lanes(ctx context.Context) int {
	if len(s.terms.Command.HostPorts) > 0 {
		return 1
	}
	lanes, _ := s.workers(ctx, s.terms.Request.Jobs)
	return lanes
}

// takeJob waits until fewer runs are going on than --jobs allows, whichever lanes they are in.
func (s *Session) takeJob() (release func()) {
	s.jobs <- struct{}{}
	return func() { <-s.jobs }
}
