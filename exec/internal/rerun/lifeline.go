package rerun

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A lifeline is the socket between the executor and a supervisor. When it closes, the supervisor
// kills all that it started. In order, it carries:
//
//	to the supervisor   the brief, as one line of JSON
//	to the executor     one byte, with the checkout and the doors if the sandbox stands
//	to the supervisor   startByte once the Plan is cleared, and perhaps stopByte later
//	to the executor     the reply, as JSON
type lifeline struct {
	socket *net.UnixConn
}

const (
	lifelineFD = 3
	startByte  = 'g'
	stopByte   = 's'
	// maxFiles is the most that one message can carry.
	maxFiles = 253
)

// newLifeline returns the executor's end, and the file to give to the supervisor.
func newLifeline() (lifeline, *os.File, error) {
	// No other supervisor may be started while these two could be inherited.
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return lifeline{}, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "lifeline")
	ours, err := openLifeline(fds[0])
	if err != nil {
		theirs.Close()
		return lifeline{}, nil, err
	}
	return ours, theirs, nil
}

// openLifeline takes over a descriptor.
func openLifeline(fd int) (lifeline, error) {
	file := os.NewFile(uintptr(fd), "lifeline")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return lifeline{}, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return lifeline{}, fmt.Errorf("descriptor %d is not a Unix socket", fd)
	}
	return lifeline{socket}, nil
}

func (l lifeline) close() { l.socket.Close() }

func (l lifeline) sendBrief(text []byte) error {
	if _, err := fmt.Fprintf(l.socket, "%s\n", text); err != nil {
		return setUpFailure(fmt.Errorf("the supervisor did not start: %w", err))
	}
	return nil
}

func (l lifeline) send(word byte) {
	_, _ = l.socket.Write([]byte{word}) // if the supervisor has ended, its reply says why
}

func (l lifeline) sendFiles(files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		var fds []int
		for _, file := range files {
			fds = append(fds, int(file.Fd()))
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := l.socket.WriteMsgUnix([]byte{' '}, rights, nil)
	return err
}

// receiveFiles returns none if the sandbox does not stand.
func (l lifeline) receiveFiles() []*os.File {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, size, _, _, err := l.socket.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil || len(messages) != 1 {
		return nil
	}
	fds, _ := unix.ParseUnixRights(&messages[0]) // any other message has none
	var files []*os.File
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "sandbox"))
	}
	return files
}

func (l lifeline) sendReply(last reply) error {
	return json.NewEncoder(l.socket).Encode(last)
}

// receiveReply reports false if the supervisor died without one.
func (l lifeline) receiveReply() (reply, bool) {
	var last reply
	if err := json.NewDecoder(l.socket).Decode(&last); err != nil {
		return reply{}, false
	}
	return last, true
}
