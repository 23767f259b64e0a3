package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/internal/termtext"
)

const redraw = 250 * time.Millisecond

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func width(f *os.File) int {
	if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns >= 40 {
		return columns
	}
	return 80
}

func wantsColour(to *os.File) bool {
	return isTerminal(to) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// A screen keeps a status line below a command's output, when stderr is a terminal. Work that ends
// quickly never shows it.
type screen struct {
	*app
	mu      sync.Mutex
	status  string
	drawn   int  // the width of the status line that is showing
	midLine bool // the output so far does not end a line
}

func (a *app) newScreen() *screen {
	s := &screen{app: a}
	began := time.Now()
	if isTerminal(os.Stderr) {
		go func() {
			for range time.Tick(redraw) {
				s.draw(time.Since(began).Truncate(time.Second))
			}
		}()
	}
	return s
}

func (s *screen) draw(elapsed time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status != "" && !s.midLine {
		s.erase()
		line := termtext.Shorten(fmt.Sprintf("[%s] %s", elapsed, s.status), width(os.Stderr)-1)
		s.drawn = len([]rune(line))
		fmt.Fprint(os.Stderr, line)
	}
}

func (s *screen) erase() {
	if s.drawn > 0 {
		fmt.Fprint(os.Stderr, "\r"+strings.Repeat(" ", s.drawn)+"\r")
	}
	s.drawn = 0
}

func (s *screen) progress(status string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = termtext.Line(s.redactor.String(status))
}

// clear removes the status line and leaves the cursor at the start of a line.
func (s *screen) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
	if s.midLine {
		fmt.Fprintln(os.Stdout)
	}
	s.status = ""
	s.midLine = false
}

// Write shows output that is already safe.
func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(p) > 0 {
		s.erase()
		s.midLine = p[len(p)-1] != '\n'
		_, _ = os.Stdout.Write(p) // the record keeps the output even if the terminal is gone
	}
	return len(p), nil
}

func (s *screen) console(live bool) attempt.Console {
	console := attempt.Console{Progress: s.progress, Heading: func(string) {}}
	if live {
		console.Live = &termtext.Writer{To: s}
		console.Heading = func(text string) {
			s.clear()
			s.say(os.Stdout, "== %s", termtext.Line(text))
		}
	}
	if s.nonInteractive || os.Getenv("CI") != "" {
		return console
	}
	if tty := foregroundTerminal(); tty != nil {
		console.Ask = func(ctx context.Context, question string) (bool, error) { return s.ask(ctx, tty, question) }
	}
	return console
}

// foregroundTerminal is nil without one. Reading from the background would stop this process, timeouts and all.
func foregroundTerminal() *os.File {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	foreground, err := unix.IoctlGetInt(int(tty.Fd()), unix.TIOCGPGRP)
	if err != nil || foreground != unix.Getpgrp() {
		tty.Close()
		return nil
	}
	return tty
}

func (s *screen) ask(ctx context.Context, tty *os.File, question string) (bool, error) {
	s.clear()
	if _, err := fmt.Fprintf(tty, "%s? [y/N] ", termtext.Block(question)); err != nil {
		return false, err
	}
	answer, err := interruptibly(ctx, func() ([]byte, error) {
		line := make([]byte, 1024)
		n, err := tty.Read(line) // a terminal hands over one line at a time
		return line[:n], err
	})
	if err != nil {
		fmt.Fprintln(tty)
	}
	if errors.Is(err, io.EOF) {
		err = errors.New("the terminal closed")
	}
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(string(answer)))), err
}
