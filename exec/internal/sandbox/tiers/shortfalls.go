package tiers

import (
	"fornax-acquire-exec/internal/lazy"
	"fornax-acquire-exec/internal/record"
)

// A shortfall is something that an ordinary machine has and a sandbox cannot give. Unlike a symptom, its words leave
// little doubt, so a failure that shows them is no verdict on the code.
type shortfall struct {
	applies func(record.Sandbox) bool
	says    lazy.Pattern
	cause   string
	advice  string
}

const useFullTier = "use the full tier (see `doctor`)"

func isLandlock(s record.Sandbox) bool { return s.Tier == record.Landlock }

var shortfalls = []shortfall{
	{
		applies: func(s record.Sandbox) bool { return isLandlock(s) && s.LandlockABI == 1 },
		says:    lazy.Regexp(`(?i)cross-device link`),
		cause:   "this kernel's Landlock (ABI 1) lets no file be renamed or linked into another directory",
		advice:  "use Linux 5.19 or later, or " + useFullTier,
	},
	{
		applies: isLandlock,
		says:    lazy.Regexp(`(?m)^\S+ v\S+: .*/go-mod/\S+@v\S+ is not a directory$`),
		cause:   "`go mod verify` refuses the symlinks in the module cache that the landlock tier gives prepare steps",
		advice:  "verify the modules in a rule without prepare steps, or " + useFullTier,
	},
	{
		applies: isLandlock,
		says:    lazy.Regexp(`(?s)Required (?:unplugged )?package missing from disk.*/berry/cache/`),
		cause:   "Yarn's .pnp.cjs names its cache by a relative path, which is wrong in the landlock tier's copy",
		advice:  "set enableGlobalCache: false in .yarnrc.yml and install again, or " + useFullTier,
	},
	{
		applies: func(record.Sandbox) bool { return true },
		says:    lazy.Regexp(`mise ERROR Config files? .* (?:is|are) not trusted`),
		cause:   "mise does not trust the checkout's config",
		advice:  "if you trust it, run `mise trust` in the checkout",
	},
}

// Shortfall returns the result of a failed run whose sandbox is the cause.
func Shortfall(run record.Run) (result record.Result, found bool) {
	for _, s := range shortfalls {
		if s.applies(run.Sandbox) && s.says().MatchString(string(run.Output)) {
			result := record.Because(record.SandboxUnavailable, "the command failed, and %s", s.cause)
			return result.Try("%s", s.advice), true
		}
	}
	return record.Result{}, false
}
