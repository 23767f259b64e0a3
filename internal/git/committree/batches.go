package committree

import (
	"context"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	batchSize = 128 // files for one worker at a time
	// maxWorkers also bounds the objects that are in memory at once.
	maxWorkers = 6
)

// inBatches works through files on several cores, and stops at the first error.
func inBatches(ctx context.Context, files []file, work func(context.Context, []file) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0)+1, maxWorkers))
	for batch := range slices.Chunk(files, batchSize) {
		workers.Go(func() error { return work(ctx, batch) })
	}
	return workers.Wait()
}

// An action does something to a file, given the descriptor of its directory.
type action func(ctx context.Context, parent int, f file) error

// forEach acts on files under root. It opens a directory once for all its files that come in a row.
func forEach(ctx context.Context, root *os.Root, files []file, act action) error {
	for len(files) > 0 {
		dir := path.Dir(files[0].path)
		count := 1
		for count < len(files) && path.Dir(files[count].path) == dir {
			count++
		}
		if err := forSiblings(ctx, root, dir, files[:count], act); err != nil {
			return err
		}
		files = files[count:]
	}
	return nil
}

func forSiblings(ctx context.Context, root *os.Root, dir string, files []file, act action) error {
	parent, err := root.Open(dir)
	if err != nil {
		return err
	}
	defer parent.Close()
	for _, f := range files {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := act(ctx, int(parent.Fd()), f); err != nil {
			return fmt.Errorf("%q: %w", f.path, err)
		}
	}
	return nil
}
