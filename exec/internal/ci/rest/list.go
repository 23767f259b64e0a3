package rest

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"fornax-acquire-exec/internal/record"
)

const (
	// Concurrency bounds the requests that one task has in flight.
	Concurrency = 5
	// NoTotal is the Total of a list that does not say how long it is.
	NoTotal = -1

	pageSize    = 100
	maxItems    = 10_000
	maxPages    = 250
	maxReadings = 4
)

// What can be wrong with a forge's list.
var (
	ErrNotAList      = errors.New("its reply is not a list for this commit")
	ErrHiddenFailure = errors.New("it says that a status has failed, and lists none that has")
	errUnsteady      = errors.New("its pages do not add up to one whole list")
)

// A Page is one page of a list.
type Page[T any] struct {
	Items []T
	// Total is the length of the whole list, or NoTotal.
	Total int
	// More is set when the reply points to a next page.
	More bool
}

// A List is a forge's paged list.
type List[T any] struct {
	// Get fetches a page. They are numbered from 1.
	Get func(ctx context.Context, number, size int) (Page[T], error)
	// ID is what makes an item unique.
	ID func(T) string
	// Cap, if not zero, is the most items that the forge gives out, however many there are.
	Cap int
}

// Read returns the whole list, or an error and as much as it saw.
//
// A list can change between two pages and keep its length, and then an item slips through the seam. So
// one of several pages is read until two readings in a row hold the same items, each with its seams elsewhere.
func (l List[T]) Read(ctx context.Context, c *Client) ([]T, error) {
	var items []T
	var previous map[string]bool
	size := pageSize
	for range maxReadings {
		pages, err := l.readPages(ctx, size)
		seen, ids := l.distinct(pages)
		if err != nil && len(seen) < len(items) {
			return items, err
		}
		if err != nil {
			return seen, err
		}
		items = seen
		if !addUp(pages, len(items)) {
			previous = nil
			continue
		}
		if len(pages) == 1 || previous != nil && maps.Equal(previous, ids) {
			return items, nil
		}
		previous = ids
		size = min(max(len(pages[0].Items)-1, 1), pageSize)
	}
	return items, c.Fault(errUnsteady)
}

func (l List[T]) distinct(pages []Page[T]) (items []T, ids map[string]bool) {
	ids = map[string]bool{}
	for _, page := range pages {
		for _, item := range page.Items {
			id := l.ID(item)
			if !ids[id] {
				ids[id] = true
				items = append(items, item)
			}
		}
	}
	return items, ids
}

func addUp[T any](pages []Page[T], distinct int) bool {
	for _, page := range pages {
		if page.Total != NoTotal && page.Total != distinct {
			return false
		}
	}
	return true
}

// readPages reads the first page, then all that its total calls for, then any more that the last points to.
func (l List[T]) readPages(ctx context.Context, size int) ([]Page[T], error) {
	first, err := l.Get(ctx, 1, size)
	if err != nil {
		return nil, err
	}
	if first.Total > maxItems || len(first.Items) > maxItems {
		return nil, tooLong()
	}
	pages := []Page[T]{first}
	capped := l.Cap > 0 && first.Total >= l.Cap
	expected := first.Total
	if capped {
		expected = l.Cap
	}
	last := 1
	if len(first.Items) > 0 {
		last = max(1, (expected-1)/len(first.Items)+1)
	}
	for {
		if last > maxPages || countItems(pages) > maxItems {
			return pages, tooLong()
		}
		more, err := l.readRange(ctx, len(pages)+1, last, size)
		pages = append(pages, more...)
		switch {
		case err != nil:
			return pages, err
		case capped:
			return pages, Capped(l.Cap, "entries")
		case !pages[last-1].More:
			return pages, nil
		}
		last++
	}
}

// readRange reads pages side by side, and begins no other once one has failed.
func (l List[T]) readRange(ctx context.Context, from, to, size int) ([]Page[T], error) {
	pages := make([]Page[T], to-from+1)
	var stop atomic.Bool
	var items atomic.Int64
	var group errgroup.Group
	group.SetLimit(Concurrency)
	for i := range pages {
		group.Go(func() error {
			if stop.Load() {
				return nil
			}
			page, err := l.Get(ctx, from+i, size)
			if items.Add(int64(len(page.Items))) > maxItems {
				err = tooLong()
			}
			if err != nil {
				stop.Store(true)
				return err
			}
			pages[i] = page
			return nil
		})
	}
	return pages, group.Wait()
}

func countItems[T any](pages []Page[T]) int {
	count := 0
	for _, page := range pages {
		count += len(page.Items)
	}
	return count
}

const newCommitAdvice = "a failure could be among the rest, so this commit cannot pass; ask about a newer one"

func tooLong() error {
	return record.Because(record.Incomplete, "it is past the limit of %d entries or %d pages", maxItems, maxPages).
		Try(newCommitAdvice)
}

// Capped is the error for a list of which the forge gives out only a part.
func Capped(most int, things string) error {
	return record.Because(record.Incomplete, "the forge gives out only the newest %d %s", most, things).
		Try(newCommitAdvice)
}

// TotalIn reads a list's length from a header.
func TotalIn(header http.Header, name string) int {
	total, err := strconv.Atoi(header.Get(name))
	if err != nil || total < 0 {
		return NoTotal
	}
	return total
}

// LinksToNext reports whether a reply points to a next page. We count pages, and never follow the link.
func LinksToNext(header http.Header) bool {
	links := strings.Join(header.Values("Link"), ",")
	return strings.Contains(links, `rel="next"`) || header.Get("X-Next-Page") != ""
}
