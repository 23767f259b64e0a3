package attest

import (
	"errors"
	"fmt"
	"strings"

	"fornax-acquire-exec/internal/record"
	"fornax-acquire-exec/internal/record/document"
)

// aboutChange reports whether a demand needs a comparison.
func (d Demands) aboutChange() bool { return d.Against != "" || d.Expect != nil }

func (d Demands) checkChange(r *document.Record) error {
	c := r.Comparison
	switch {
	case !d.aboutChange():
		return nil
	case c == nil:
		return errors.New("it has no comparison with a base")
	case !strings.HasPrefix(string(c.Base), string(d.Against)):
		return fmt.Errorf("it was compared with %s, not %s", c.Base, d.Against)
	case c.Inconclusive != "" || c.Counts == nil:
		return fmt.Errorf("its tests could not be compared with those of %s: %s", c.Base.Short(), c.Inconclusive)
	case r.Narrowed():
		return errors.New("its comparison is of only the tests chosen by --failed")
	}
	return errors.Join(d.checkNoneLost(r), d.checkExpectations(r))
}

// checkNoneLost takes a weakened test for a lost one, since emptying a test does what deleting it does. The record
// does not say which of the admitted tests were weakened.
func (d Demands) checkNoneLost(r *document.Record) error {
	switch n := r.Comparison.Counts; {
	case !d.NoneLost:
		return nil
	case n.Lost+n.AllowedLost > 0:
		return fmt.Errorf("it lost %s that ran at the base", record.Plural(n.Lost+n.AllowedLost, "test"))
	case n.Weakened > 0:
		return fmt.Errorf("it weakened %s of the base", record.Plural(n.Weakened, "test"))
	case n.AllowedRewritten > 0:
		return fmt.Errorf("--allow-rewritten admitted %s, which may have been weakened",
			record.Plural(n.AllowedRewritten, "test"))
	case r.MayHideLoss():
		return errors.New("the base's tests did not all pass on either side's code, " +
			"so some may never have been reached, and their loss would not show")
	}
	return nil
}

// checkExpectations accepts only what `review --expect` would have, though `rerun --against` may have made the record.
func (d Demands) checkExpectations(r *document.Record) error {
	c := r.Comparison
	switch rewritten := c.Counts.Weakened + c.Counts.Redefined; {
	case d.Expect == nil:
		return nil
	case c.Files == nil:
		return errors.New("an earlier release made it, and did not check whether the change rewrote its tests")
	case rewritten > 0:
		return fmt.Errorf("it rewrote %s of the base, which --allow-rewritten did not admit",
			record.Plural(rewritten, "test"))
	}
	var unmet []error
	for _, expected := range d.Expect {
		if result := r.Unmet(expected); result != nil {
			unmet = append(unmet, fmt.Errorf("--expect %s is not met: %s", expected, result.Message))
		}
	}
	return errors.Join(unmet...)
}

// describeChange names a comparison's base, and what its maker admitted. It is empty if there is no comparison.
func describeChange(c *document.Comparison) string {
	if c == nil || c.Counts == nil {
		return ""
	}
	text := "against " + c.Base.Short()
	if admitted := c.Counts.AllowedLost + c.Counts.AllowedRewritten; admitted > 0 {
		text += fmt.Sprintf(" with %s admitted as lost or rewritten", record.Plural(admitted, "test"))
	}
	return text
}
