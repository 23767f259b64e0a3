package rerun

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A controlSocket is the socket between the executor and a supervisor. When it closes, the supervisor
// kills all that it started. In order, it carries:
//
//	to the supervisor   the request, as one line of JSON
//	to the executor     one byte, with the checkout and the listeners if the sandbox stands
//	to the supervisor   startByte once the Plan is cleared, and perhaps stopByte later
//	to the executor     the reply, as JSON
type controlSocket struct {
	socket *net.UnixConn
}

const (
	controlFD = 3
	startByte = 'g'
	stopByte  = 's'
	// maxFiles is the most that one message can carry.
	maxFiles = 253
)

// newControlSocket returns the executor's end, and the file to give to the supervisor.
func newControlSocket() (controlSocket, *os.File, error) {
	// No other supervisor may be started while these two could be inherited.
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return controlSocket{}, nil, os.NewSyscallError("socketpair", err)
	}
	theirs := os.NewFile(uintptr(fds[1]), "control")
	ours, err := openControlSocket(fds[0])
	if err != nil {
		theirs.Close()
		return controlSocket{}, nil, err
	}
	return ours, theirs, nil
}

// openControlSocket takes over a descriptor.
func openControlSocket(fd int) (controlSocket, error) {
	file := os.NewFile(uintptr(fd), "control")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return controlSocket{}, err
	}
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		conn.Close()
		return controlSocket{}, fmt.Errorf("descriptor %d is not a Unix socket", fd)
	}
	return controlSocket{socket}, nil
}

func (c controlSocket) close() { c.socket.Close() }

func (c controlSocket) sendRequest(text []byte) error {
	if _, err := fmt.Fprintf(c.socket, "%s\n", text); err != nil {
		return setUpFailure(fmt.Errorf("the supervisor did not start: %w", err))
	}
	return nil
}

func (c controlSocket) send(word byte) {
	_, _ = c.socket.Write([]byte{word}) // if the supervisor has ended, its reply says why
}

func (c controlSocket) sendFiles(files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		var fds []int
		for _, file := range files {
			fds = append(fds, int(file.Fd()))
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.socket.WriteMsgUnix([]byte{' '}, rights, nil)
	return err
}

// receiveFiles returns none if the sandbox does not stand.
func (c controlSocket) receiveFiles() []*os.File {
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	_, size, _, _, err := c.socket.ReadMsgUnix(make([]byte, 1), control)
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

func (c controlSocket) sendReply(last reply) error {
	return json.NewEncoder(c.socket).Encode(last)
}

// receiveReply reports false if the supervisor died without one.
func (c controlSocket) receiveReply() (reply, bool) {
	var last reply
	if err := json.NewDecoder(c.socket).Decode(&last); err != nil {
		return reply{}, false
	}
	return last, true
}
