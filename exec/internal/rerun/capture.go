package rerun

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const pipeSize = 1 << 20

// A capture copies what children write to a pipe. It never waits for the pipe to close, because a
// process that we cannot kill may have been handed it.
type capture struct {
	in, out *os.File
	to      io.Writer
	buf     []byte
	done    chan struct{}
}

func newCapture(to io.Writer) (*capture, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	widen(in)
	return &capture{in: in, out: out, to: to, buf: make([]byte, pipeSize/4)}, nil
}

// start is called once the child has its end of the pipe.
func (c *capture) start() {
	c.in.Close()
	c.done = make(chan struct{})
	go func() {
		defer close(c.done)
		for {
			n, err := c.out.Read(c.buf)
			_, _ = c.to.Write(c.buf[:n]) // a closed terminal must not block the command
			if err != nil {
				return
			}
		}
	}()
}

// finish takes what is left in the pipe.
func (c *capture) finish() {
	defer c.out.Close()
	if c.done == nil {
		c.in.Close()
		return
	}
	_ = c.out.SetReadDeadline(time.Now()) // a pipe always has deadlines
	<-c.done
	raw, err := c.out.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for taken := 0; taken < pipeSize; {
			n, _ := unix.Read(int(fd), c.buf)
			if n <= 0 {
				return
			}
			_, _ = c.to.Write(c.buf[:n])
			taken += n
		}
	})
}
