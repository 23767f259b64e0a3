package results

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"fornax-acquire-exec/internal/input"
	"fornax-acquire-exec/internal/lazy"
)

// ctest builds nothing, so this file looks at the build that it tested.

const (
	cmakeCache = "CMakeCache.txt"
	// maxOptionsNamed bounds the options in a message.
	maxOptionsNamed = 5
)

var (
	ctestProject = lazy.Regexp(`(?m)^Test project (.+?)\r?$`)
	cmakeSource  = lazy.Regexp(`\.(c|cc|cpp|cxx|cu|h|hh|hpp|hxx|inl|ipp|m|mm|s|S|f|f90|F90)$|^CMakeLists\.txt$`)
	// cmakeProduct matches what configuring or building writes, and running the tests does not.
	cmakeProduct = lazy.Regexp(`\.(o|obj)$|^(cmake\.check_cache|\.ninja_log)$`)
	// cmakeSwitch matches only options whose values cannot be secrets.
	cmakeSwitch = lazy.Regexp(`(?m)^(\w+):(?:BOOL|STRING|UNINITIALIZED)=` +
		`((?i:ON|OFF|TRUE|FALSE|YES|NO|0|1|Debug|Release|RelWithDebInfo|MinSizeRel))\r?$`)
)

func collectCMakeBuild(r *Run, end Ending) {
	build, found := testedBuild(end)
	if !found {
		return
	}
	if source := sourceNewerThan(end.Context, end.Tree.Root.FS(), build, r.began); source != "" {
		r.noteOtherCode(
			"ctest ran the build in "+build+", which is older than "+source,
			"build it first, as the steps of `fornax-acquire-exec init --preset cmake` do",
		)
	}
	if differences := optionsNotKept(end.Tree, build); len(differences) > 0 {
		r.remark = "the build had " + strings.Join(differences, ", ") +
			"; --carry " + path.Join(build, cmakeCache) + " keeps the working tree's options"
	}
}

// testedBuild is the top of the build in which ctest ran, from the top of the tree.
func testedBuild(end Ending) (dir string, found bool) {
	project := ctestProject().FindStringSubmatch(string(end.Run.Output))
	if project == nil || end.Tree.Root == nil {
		return "", false
	}
	for dir = path.Clean(end.Tree.relative(project[1]+"/") + "."); !path.IsAbs(dir); dir = path.Dir(dir) {
		if isCMakeBuild(end.Tree.Root.FS(), dir) {
			return dir, true
		}
		if dir == "." {
			break
		}
	}
	return "", false
}

func isCMakeBuild(files fs.FS, dir string) bool {
	_, err := fs.Lstat(files, path.Join(dir, cmakeCache))
	return err == nil
}

// sourceNewerThan names a source that changed after the build was last configured or built, or is "".
// One that the tests themselves wrote does not count.
func sourceNewerThan(ctx context.Context, files fs.FS, build string, began time.Time) string {
	_, built := newestFile(ctx, files, build, cmakeProduct(), time.Now())
	source, changed := newestFile(ctx, files, ".", cmakeSource(), began)
	if changed.After(built) {
		return source
	}
	return ""
}

// newestFile searches a directory, without the hidden ones and the builds below it. It ignores times after until.
func newestFile(
	ctx context.Context, files fs.FS, top string, wanted *regexp.Regexp, until time.Time,
) (name string, at time.Time) {
	// What cannot be listed, the build could not read either.
	_ = fs.WalkDir(files, top, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == top:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || isCMakeBuild(files, file)):
			return fs.SkipDir
		case entry.Type().IsRegular() && wanted.MatchString(entry.Name()):
			if info, err := entry.Info(); err == nil && info.ModTime().After(at) && !info.ModTime().After(until) {
				name = file
				at = info.ModTime()
			}
		}
		return ctx.Err()
	})
	return name, at
}

// optionsNotKept lists the options in which the build that ran differs from the working tree's at the same place.
func optionsNotKept(tree Checkout, build string) []string {
	worktree, err := os.OpenRoot(tree.Known)
	if err != nil {
		return nil
	}
	defer worktree.Close()
	ran := cmakeSwitches(tree.Root, build)
	users := cmakeSwitches(worktree, build)
	var differences []string
	for _, name := range slices.Sorted(maps.Keys(users)) {
		switch value, isSet := ran[name]; {
		case !isSet:
			differences = append(differences, "no "+name+"="+users[name])
		case value != users[name]:
			differences = append(differences, name+"="+value+" instead of "+users[name])
		}
	}
	if len(differences) > maxOptionsNamed {
		return append(differences[:maxOptionsNamed], "and other differences")
	}
	return differences
}

func cmakeSwitches(root *os.Root, build string) map[string]string {
	text, _ := input.File(root.OpenFile, path.Join(build, cmakeCache), maxPeek) // there may be none
	switches := map[string]string{}
	for _, match := range cmakeSwitch().FindAllStringSubmatch(string(text), -1) {
		switches[match[1]] = match[2]
	}
	return switches
}
