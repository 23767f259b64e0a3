# Commits with files in LFS.
debian git-lfs
conda 'git>=2.45' # not on PATH: the tests use it beside Debian's, for the reftable format
