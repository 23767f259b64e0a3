package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"fornax-acquire-exec/internal/git/gitcmd"
	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/record"
)

const (
	// maxSilence is how long git may keep us waiting for its next byte.
	maxSilence = time.Minute
	// maxProcesses keeps a commit with many submodules from starting as many gits.
	maxProcesses = 16
)

var (
	// ErrMissing is returned for what a fetch may bring.
	ErrMissing = errors.New("is not in the repository")

	errAmbiguous = errors.New("is the start of more than one commit's hash")
	errSilent    = fmt.Errorf("git gave no answer within the limit of %s", maxSilence)
	errEnded     = errors.New("git ended before it had answered")
)

// A catFile is a `git cat-file` that answers a line at a time. It is started on demand, and again after an error.
type catFile struct {
	session *session
	command gitcmd.Command
	private func() (gitcmd.Call, error)

	// process is nil unless git runs.
	process *gitcmd.Process
	kill    context.CancelFunc
	answers *bufio.Reader
}

// An answer is what git says of a name. None of it is checked yet.
type answer struct {
	hash Hash
	kind Kind
	size int64
	// absent is ErrMissing or errAmbiguous if the name means no one object.
	absent error
}

// ask sends all the names at once, and calls handle with each answer in turn. For gitcmd.Contents, handle must
// read the whole of the object's content or fail. It must not use the repository.
func (c *catFile) ask(ctx context.Context, names []string, handle func(int, answer, io.Reader) error) error {
	c.session.mutex.Lock()
	defer c.session.mutex.Unlock()
	if err := context.Cause(ctx); err != nil || len(names) == 0 {
		return err
	}
	if c.process == nil {
		if err := c.start(); err != nil {
			return err
		}
	}
	process := c.process
	stopWatching := context.AfterFunc(ctx, c.kill)
	// If this write fails, git has ended, and reading its answers fails too.
	go func() { _, _ = io.WriteString(process.Stdin, strings.Join(names, "\n")+"\n") }()
	err := c.readAnswers(len(names), handle)
	if stopWatching() && err == nil {
		return nil
	}
	if errors.Is(err, errEnded) {
		err = cmp.Or(explain(process.Stop()), err)
	}
	c.close()
	return cmp.Or(context.Cause(ctx), context.Cause(c.session.ctx), err)
}

func (c *catFile) readAnswers(count int, handle func(int, answer, io.Reader) error) error {
	content := &io.LimitedReader{R: c.answers}
	for i := range count {
		line, err := c.answers.ReadSlice('\n')
		if err != nil {
			return err
		}
		found, err := parseAnswer(strings.TrimSuffix(string(line), "\n"))
		if err != nil {
			return err
		}
		content.N = found.size
		if err := handle(i, found, content); err != nil {
			return err
		}
		if c.command != gitcmd.Contents || found.absent != nil {
			continue
		}
		if end, err := c.answers.ReadByte(); err != nil || end != '\n' {
			return cmp.Or(err, fmt.Errorf("object %s is longer than it claims", found.hash))
		}
	}
	return nil
}

// parseAnswer reads "HASH KIND SIZE", or else the name and why it means no object.
func parseAnswer(line string) (answer, error) {
	words := strings.Split(line, " ")
	switch words[len(words)-1] {
	case "missing", "submodule":
		return answer{absent: ErrMissing}, nil
	case "ambiguous":
		return answer{absent: errAmbiguous}, nil
	}
	hash, isHash := ParseHash(words[0])
	size, err := strconv.ParseInt(words[len(words)-1], 10, 64)
	if len(words) != 3 || !isHash || err != nil || size < 0 {
		return answer{}, fmt.Errorf("git's answer %.100q cannot be read", line)
	}
	return answer{hash: hash, kind: Kind(words[1]), size: size}, nil
}

func (c *catFile) start() error {
	call, err := c.private()
	if err != nil {
		return err
	}
	s := c.session
	s.started = slices.DeleteFunc(s.started, func(other *catFile) bool { return other.process == nil })
	if len(s.started) >= maxProcesses {
		s.started[0].close()
	}
	call.Command = c.command
	c.process, c.kill, err = s.start(call)
	if err != nil {
		return err
	}
	c.answers = bufio.NewReaderSize(watchedReader{c.process.Stdout, c.kill}, 64<<10)
	s.started = append(s.started, c)
	return nil
}

func (c *catFile) close() {
	if c.process == nil {
		return
	}
	_ = c.process.Stop() // no answer is outstanding
	c.kill()
	c.process = nil
}

func (s *session) start(call gitcmd.Call) (*gitcmd.Process, context.CancelFunc, error) {
	ctx, kill := context.WithCancel(s.ctx)
	process, err := s.options.Start(ctx, call)
	if err != nil {
		kill()
		return nil, nil, err
	}
	return process, kill, nil
}

// A watchedReader reads the output of a git that should neither end nor fall silent.
type watchedReader struct {
	output io.Reader
	kill   context.CancelFunc
}

func (w watchedReader) Read(buffer []byte) (int, error) {
	timer := time.AfterFunc(maxSilence, w.kill)
	count, err := w.output.Read(buffer)
	if !timer.Stop() {
		return count, errSilent
	}
	if err != nil {
		return count, errEnded
	}
	return count, nil
}

// explain tells a git that is too old from one that failed on the repository. It passes nil on, and
// a record.Result, which is trouble with the host.
func explain(failure error) error {
	if _, ofTheHost := errors.AsType[record.Result](failure); ofTheHost || failure == nil {
		return failure
	}
	if strings.Contains(failure.Error(), "unknown repository extension") {
		return record.Because(record.TreeUnavailable, "this host's git is too old for the repository's format").
			Try("install a newer git: reftable needs 2.45, and SHA-256 needs 2.29")
	}
	return gitFailure{complaints: failure.Error()}
}

// A gitFailure is git's exit with an error. Its message has only the start of what git said.
type gitFailure struct{ complaints string }

func (f gitFailure) Error() string {
	if strings.Contains(f.complaints, "fatal: attempting to allocate ") { // past GIT_ALLOC_LIMIT
		return fmt.Sprintf("a file or an object is larger than the limit of %s (%.500s)",
			input.Size(MaxInMemory), f.complaints)
	}
	return fmt.Sprintf("git failed: %.500s", f.complaints)
}
