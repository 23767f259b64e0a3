package egress

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"fornax-acquire-exec/internal/input"
)

// stride is how much a connection moves between two looks at the allowance.
const stride = 4 << 20

// An allowance is the bytes that all of a step's connections may move in one direction.
type allowance struct {
	limit int64
	verb  string
	used  atomic.Int64
}

func (a *allowance) exceeded() error {
	if a.used.Load() <= a.limit {
		return nil
	}
	return fmt.Errorf("it %s more than the proxy's limit of %s", a.verb, input.Size(a.limit))
}

// copy is a copier. Between two sockets the kernel moves the bytes by itself.
func (a *allowance) copy(to io.Writer, from io.Reader) error {
	for {
		if err := a.exceeded(); err != nil {
			return err
		}
		moved, err := io.CopyN(to, from, stride)
		a.used.Add(moved)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// writer charges the allowance for what is written to w.
func (a *allowance) writer(w io.Writer) io.Writer { return chargedWriter{a, w} }

type chargedWriter struct {
	allowance *allowance
	to        io.Writer
}

func (w chargedWriter) Write(p []byte) (int, error) {
	w.allowance.used.Add(int64(len(p)))
	if err := w.allowance.exceeded(); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
