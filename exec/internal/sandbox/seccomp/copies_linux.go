//go:build amd64 || arm64

package seccomp

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	sweepInterval = 100 * time.Millisecond
	maxCopies     = 16384
)

// copies are our descriptors for the run's sockets that may yet connect. Docker's profile refuses pidfd_getfd,
// so we keep each from when we made it. They are found by inode, which dup, fork and SCM_RIGHTS preserve.
//
// A copy keeps its socket open, so it is released when the socket connects or listens, or else by a sweep,
// once the run has closed it. No guard relies on that: a socket without a copy cannot connect.
type copies struct {
	mutex   sync.Mutex
	byInode map[uint64]*kept
	// servers is told of each copy that is released.
	servers *servers
	// limit leaves descriptors for the rest of this process.
	limit    int
	sweepDue bool
}

type kept struct {
	socket
	// maker is the thread that asked for it, and holder a link in /proc that led to it when we last looked.
	maker  int
	holder string
	bound  bool
}

func newCopies(servers *servers) *copies {
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // it fails only for a bad argument
	return &copies{byInode: map[uint64]*kept{}, servers: servers, limit: int(min(files.Cur/2, maxCopies))}
}

// keep takes over the socket, unless it fails. It calls handOver before a sweep can miss the socket in the run.
func (c *copies) keep(s socket, maker int, handOver func()) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.byInode) >= c.limit {
		c.sweep(everyCopy, everyCopy)
	}
	// Inode numbers wrap around.
	if len(c.byInode) >= c.limit || c.byInode[s.inode] != nil {
		return unix.ENFILE
	}
	c.byInode[s.inode] = &kept{socket: s, maker: maker}
	handOver()
	c.scheduleSweep()
	return nil
}

func descriptorLink(n Notification) string { return fmt.Sprintf("/proc/%d/fd/%d", n.Thread, n.Int(0)) }

// borrow returns a new descriptor for the socket that is a call's first argument. The caller must close it.
// It fails as connect should.
func (c *copies) borrow(n Notification) (socket, error) {
	inode, err := socketAt(descriptorLink(n))
	if errors.Is(err, fs.ErrNotExist) {
		return socket{}, unix.EBADF
	}
	if err != nil {
		return socket{}, err
	}
	if err := n.Valid(); err != nil {
		return socket{}, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	k := c.byInode[inode]
	if k == nil {
		return socket{}, unix.EISCONN
	}
	return k.duplicate()
}

// borrowFirst is like borrow, for any bound socket that matches.
func (c *copies) borrowFirst(matches func(socket) bool) (socket, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, k := range c.byInode {
		if k.bound && matches(k.socket) {
			return k.duplicate()
		}
	}
	return socket{}, unix.ENOENT
}

func (s socket) duplicate() (socket, error) {
	var err error
	s.fd, err = unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0)
	return s, err
}

func (c *copies) noteBound(s socket, n Notification) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if k := c.byInode[s.inode]; k != nil {
		k.bound = true
		k.holder = descriptorLink(n)
	}
}

func (c *copies) release(s socket) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if k := c.byInode[s.inode]; k != nil {
		c.remove(k)
	}
}

func (c *copies) remove(k *kept) {
	c.servers.note(k.socket)
	unix.Close(k.fd)
	delete(c.byInode, k.inode)
}

func everyCopy(*kept) bool { return true }

func noCopy(*kept) bool { return false }

// sweepBound frees the addresses of the sockets that the run has closed. inTheWay is as for sweep.
func (c *copies) sweepBound(inTheWay func(*kept) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.sweep(func(k *kept) bool { return k.bound }, inTheWay)
}

func (c *copies) scheduleSweep() {
	if c.sweepDue || len(c.byInode) == 0 {
		return
	}
	c.sweepDue = true
	time.AfterFunc(sweepInterval, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.sweep(everyCopy, noCopy)
		c.sweepDue = false
		c.scheduleSweep()
	})
}

// sweep releases those of the chosen copies that are no longer needed.
//
// The kernel does not say which descriptors are in an SCM_RIGHTS message. While there is one, a socket that no
// process holds may yet arrive, so its copy is released only if it is in the way.
func (c *copies) sweep(chosen, inTheWay func(*kept) bool) {
	missing := map[uint64]*kept{}
	for _, k := range c.byInode {
		if !chosen(k) {
			continue
		}
		if k.settle() { // after its connect had returned
			c.remove(k)
		} else if inode, err := socketAt(k.holder); err != nil || inode != k.inode {
			missing[k.inode] = k
		}
	}
	// One search can miss a descriptor that moves meanwhile.
	inFlight := false
	for range 2 {
		inFlight = findHolders(missing) || inFlight
	}
	for _, k := range missing {
		if !inFlight || inTheWay(k) {
			c.remove(k)
		}
	}
}
