version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, gocritic, lll, misspell, nolintlint, revive, rowserrcheck, unconvert, unparam]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    errcheck:
      # Closing what was only read, tidying up, and writing to a terminal.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (io.ReadCloser).Close
        - (io.Closer).Close
        - (net.Listener).Close
        - (net.Conn).Close
        - (*net.conn).Close
        - (*net.UnixConn).Close
        - (*database/sql.DB).Close
        - (*database/sql.Rows).Close
        - golang.org/x/sys/unix.Close
        - os.Remove
        - os.RemoveAll
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
