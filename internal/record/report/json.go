package report

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"io"
	"strconv"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
	"fornax-acquire-exec/internal/termtext"
)

// WriteJSON writes what termtext.JSON gives for r, and a line feed. It never holds the JSON of a whole
// output, which can be six times as long as the text.
func WriteJSON(w io.Writer, r *document.Record) error {
	// Each output is stood in for by its number between two marks that no other text can hold.
	mark := rand.Text()
	outline, texts := r.WithoutOutput()
	for i, field := range outline.Outputs() {
		*field = record.Masked(mark + strconv.Itoa(i) + mark)
	}
	line, err := termtext.JSON(outline)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for Flush
	for i, part := range bytes.Split(line, []byte(mark)) {
		if i%2 == 0 {
			_, _ = out.Write(part)
			continue
		}
		number, err := strconv.Atoi(string(part))
		if err != nil {
			return err
		}
		if err := texts[number].WriteEscaped(out); err != nil {
			return err
		}
	}
	_ = out.WriteByte('\n')
	return out.Flush()
}
