package committree

// Count is the number of files that the globs pick.
func (l *Listing) Count(globs Globs) int {
	count := 0
	for _, f := range l.files {
		if globs.Pick(f.path) {
			count++
		}
	}
	return count
}
