package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"os/user"
	"strconv"
	"syscall"

	"github.com/spf13/pflag"

	"fornax-acquire-exec/exec/internal/attempt"
	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/record/report"
)

// attemptFlags are those that every kind of attempt has.
type attemptFlags struct {
	dryRun  bool
	trust   bool
	quiet   bool
	verbose bool
	format  format
	attest  string
	nonce   record.Nonce
}

func (f *attemptFlags) define(flags *pflag.FlagSet) {
	f.defineDryRun(flags)
	formatFlag(flags, &f.format)
	stringFlag(flags, &f.attest, "attest", "FILE", "also write the signed record")
	textFlag(flags, "nonce", "TEXT", "put this in the record, to tie it to one request", func(text string) (err error) {
		f.nonce, err = record.ParseNonce(text)
		return err
	})
}

func (f *attemptFlags) defineDryRun(flags *pflag.FlagSet) {
	flags.BoolVar(&f.dryRun, "dry-run", false, "only say what the gates decide")
}

func (f *attemptFlags) defineOutput(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "on a terminal, show only the summary")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "in text, add all output, preparation, usage and limits")
}

// stdoutFormat is the format of what an attempt prints. An attestation is JSON, and leaves room for nothing else.
func (a *app) stdoutFormat(flags attemptFlags) (format, error) {
	if flags.attest != "-" {
		return a.chooseFormat(flags.format)
	}
	if flags.format != "" && flags.format != asJSON {
		return "", invalid("--attest - and --format %s both need stdout: give --attest a file", flags.format)
	}
	return asJSON, nil
}

// attempt makes one attempt and reports it.
func (a *app) attempt(flags attemptFlags, perform func(context.Context, *attempt.Executor) *document.Record) error {
	if flags.quiet && flags.verbose {
		return invalid("give one of --quiet and --verbose")
	}
	as, err := a.stdoutFormat(flags)
	if err != nil {
		return err
	}
	write, err := attestationWriter(flags.attest)
	if err != nil {
		return invalid("--attest: %w", err)
	}
	watched := as == asText && isTerminal(os.Stdout)
	live := (watched && !flags.quiet) || (as == asText && flags.verbose)
	screen := a.newScreen()
	console := screen.console(live)
	console.Verbose = flags.verbose
	executor := &attempt.Executor{
		Invocation: invocation(flags),
		Build:      a.build,
		Nonce:      flags.nonce,
		Redactor:   a.redactor,
		Console:    console,
	}
	defer executor.Wait()
	r := perform(untilSignalled(), executor)
	screen.clear()

	var sealErr, printErr error
	if flags.attest != "" {
		sealErr = seal(r, executor.Key, write)
	}
	options := report.Options{Verbose: flags.verbose, EndOfOutput: !live && !flags.quiet}
	envelopeOnStdout := flags.attest == "-" && sealErr == nil
	switch {
	case watched:
		_ = a.printRecord(r, as, options) // the terminal may be gone
	case !envelopeOnStdout:
		printErr = a.printRecord(r, as, options)
	}
	alreadyTold := watched || (as == asText && sameFile(os.Stdout, os.Stderr))
	if !alreadyTold {
		_ = a.writeReport(os.Stderr, report.Conclusion(r, report.Options{Colour: wantsColour(os.Stderr)}))
	}
	updateHistory(r)
	undelivered := errors.Join(sealErr, printErr)
	if undelivered != nil && r.ExitCode() != record.ExitInvalid {
		return exitError{record.ExitUnavailable, undelivered}
	}
	return exitError{r.ExitCode(), undelivered}
}

// sameFile is true of stdout and stderr in a CI job's log, and after 2>&1.
func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func invocation(flags attemptFlags) document.Invocation {
	cwd, _ := os.Getwd() // each of these is left empty if it is unknown
	host, _ := os.Hostname()
	name := strconv.Itoa(os.Geteuid())
	if account, err := user.LookupId(name); err == nil {
		name = account.Username
	}
	return document.Invocation{
		Argv:            append([]string{program}, os.Args[1:]...),
		Cwd:             cwd,
		Host:            host,
		User:            name,
		UID:             os.Geteuid(),
		SudoUser:        os.Getenv("SUDO_USER"),
		DryRun:          flags.dryRun,
		TrustRepoConfig: flags.trust,
	}
}

// untilSignalled returns a context whose cause, after INT, TERM or HUP, is the attempt's result.
func untilSignalled() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		for received := range signals {
			if received != syscall.SIGPIPE { // a closed stderr must not end an attempt
				cancel(record.Because(record.Interrupted, "the executor was told to stop (%s)", received))
			}
		}
	}()
	return ctx
}

// interruptibly gives up on a read that cannot itself be cancelled.
func interruptibly(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func toStdout(data []byte) error {
	_, err := os.Stdout.Write(data)
	return err
}
