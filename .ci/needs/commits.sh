# Commits with files in LFS.
debian git-lfs
