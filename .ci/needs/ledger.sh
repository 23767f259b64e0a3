# Counting the ledger's syncs, and giving it a small disk of its own.
debian_unless strace strace
debian_unless mount mount
