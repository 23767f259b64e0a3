package rest

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// maxPoll bounds all the replies of one poll together.
const maxPoll = 256 << 20

var errPollTooLarge = fmt.Errorf("its replies are past the limit of %d MiB for one poll", maxPoll>>20)

// A budget keeps track of the forge's rate limit, and of what the present poll has used.
type budget struct {
	mu           sync.Mutex
	blockedUntil time.Time
	remaining    int
	reset        time.Time
	requests     int
	bytes        int
}

func (b *budget) spend(header http.Header, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.requests++
	b.bytes += bytes
	remaining, err := strconv.Atoi(rateHeader(header, "Remaining"))
	reset, known := resetTime(header)
	if err == nil && known {
		b.remaining = remaining
		b.reset = reset
	}
}

func (b *budget) overdrawn() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.bytes > maxPoll
}

func (b *budget) block(pause time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	until := time.Now().Add(pause)
	if until.After(b.blockedUntil) {
		b.blockedUntil = until
	}
}

func (b *budget) blockedFor() time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return time.Until(b.blockedUntil)
}

// EndPoll returns the pause before the next poll: the one wanted, or more if the rate limit would
// not last for the time left.
func (c *Client) EndPoll(wanted, left time.Duration) time.Duration {
	b := &c.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	pollsLeft := b.remaining / max(b.requests, 1)
	b.requests = 0
	b.bytes = 0

	pause := max(wanted, time.Until(b.blockedUntil))
	untilReset := time.Until(b.reset)
	switch {
	case untilReset <= 0:
		return pause
	case pollsLeft <= 0:
		return max(pause, untilReset)
	}
	return max(pause, min(untilReset, left)/time.Duration(pollsLeft))
}

// rateHeader reads GitHub's spelling or GitLab's.
func rateHeader(header http.Header, name string) string {
	return cmp.Or(header.Get("X-RateLimit-"+name), header.Get("RateLimit-"+name))
}

func resetTime(header http.Header) (time.Time, bool) {
	seconds, err := strconv.ParseUint(rateHeader(header, "Reset"), 10, 40)
	return time.Unix(int64(seconds), 0), err == nil && seconds > 0
}

func retryAfter(header http.Header) (time.Duration, bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(text); err == nil {
		return time.Until(at), true
	}
	return 0, false
}
