package dirfd

import (
	"errors"
	"io/fs"
	"sync"
)

// A Pool shares out the directories of a tree among a few goroutines.
type Pool struct {
	busy chan struct{}
}

// NewPool makes a pool of size goroutines, of which the caller is one.
func NewPool(size int) Pool { return Pool{busy: make(chan struct{}, size-1)} }

// Each works on the entries of one directory. It returns when all the work that it began has ended.
func (p Pool) Each(entries []fs.DirEntry, work func(fs.DirEntry) error) error {
	var workers sync.WaitGroup
	failures := make([]error, len(entries))
	for i, entry := range entries {
		isLast := i == len(entries)-1
		if entry.IsDir() && !isLast && p.takeWorker() {
			workers.Go(func() {
				failures[i] = work(entry)
				<-p.busy
			})
			continue
		}
		failures[i] = work(entry)
		if failures[i] != nil {
			break
		}
	}
	workers.Wait()
	return errors.Join(failures...)
}

func (p Pool) takeWorker() bool {
	select {
	case p.busy <- struct{}{}:
		return true
	default:
		return false
	}
}
