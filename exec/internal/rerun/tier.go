package rerun

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"fornax-acquire-exec/exec/internal/sandbox"
	"fornax-acquire-exec/exec/internal/sandbox/tiers"
	"fornax-acquire-exec/internal/record"
)

// A tierChoice finds the strongest of the allowed tiers that the host gives, and then keeps to it.
type tierChoice struct {
	allowed int

	mu sync.Mutex
	// remaining are those still to be tried, strongest first.
	remaining []record.Tier
	// refusals say why the stronger ones are not used.
	refusals []string
}

func newTierChoice(allowed []record.Tier) *tierChoice {
	return &tierChoice{allowed: len(allowed), remaining: allowed}
}

// Tier is the one in use, or else the next to be tried.
func (c *tierChoice) Tier() record.Tier {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remaining[0]
}

// Traits are those of Tier.
func (c *tierChoice) Traits() sandbox.Traits { return tiers.Backend(c.Tier()).Traits() }

// try calls start with each tier in turn, until its error is not the host's refusal.
func (c *tierChoice) try(start func(record.Tier) error) error {
	for {
		err := start(c.Tier())
		refused, isRefusal := errors.AsType[TierRefused](err)
		if !isRefusal {
			c.settle()
			return err
		}
		if err := c.fallBack(refused); err != nil {
			return err
		}
	}
}

// GivesOwnLoopback reports whether each run will have a loopback of its own. If so, it settles on that tier.
func (c *tierChoice) GivesOwnLoopback(ctx context.Context) bool {
	if !c.Traits().OwnLoopback {
		return false
	}
	_, err := TryTier(ctx, c.Tier())
	if _, refused := errors.AsType[TierRefused](err); refused {
		return false
	}
	c.settle()
	return true
}

// settle keeps the present tier, so that no run can push the next into a weaker one.
func (c *tierChoice) settle() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remaining = c.remaining[:1]
}

// fallback says why the tier in use is not the strongest.
func (c *tierChoice) fallback() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.refusals, "; ")
}

// fallBack moves on to the next tier, if there is one.
func (c *tierChoice) fallBack(refused TierRefused) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refusals = append(c.refusals, fmt.Sprintf("%s: %s", c.remaining[0], refused))
	if len(c.remaining) > 1 {
		c.remaining = c.remaining[1:]
		return nil
	}
	hint := tiers.FullTierAdvice
	if c.allowed > 1 && len(c.refusals) == c.allowed {
		hint = `to run the checkout's code unconfined, set sandbox = "off"; ` + hint
	}
	return record.Because(record.SandboxUnavailable,
		"this host refuses the sandbox (%s)", strings.Join(c.refusals, "; ")).Try("%s", hint)
}
