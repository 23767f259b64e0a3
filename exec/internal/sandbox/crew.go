package sandbox

import (
	"errors"
	"io/fs"
	"sync"
)

// A crew shares out the directories of a tree among a few goroutines.
type crew struct {
	helping chan struct{}
}

func newCrew(size int) crew { return crew{helping: make(chan struct{}, size-1)} }

// each works on the entries of one directory. It returns when all the work that it began has ended.
func (c crew) each(entries []fs.DirEntry, work func(fs.DirEntry) error) error {
	var helpers sync.WaitGroup
	failures := make([]error, len(entries))
	for i, entry := range entries {
		isLast := i == len(entries)-1
		if entry.IsDir() && !isLast && c.takeHelper() {
			helpers.Go(func() {
				failures[i] = work(entry)
				<-c.helping
			})
			continue
		}
		failures[i] = work(entry)
		if failures[i] != nil {
			break
		}
	}
	helpers.Wait()
	return errors.Join(failures...)
}

func (c crew) takeHelper() bool {
	select {
	case c.helping <- struct{}{}:
		return true
	default:
		return false
	}
}
