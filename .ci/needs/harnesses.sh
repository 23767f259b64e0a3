# The test runners of Go, Rust, Ruby and C that do not come with their languages.
debian meson ninja-build automake autoconf rake ruby-minitest ruby-minitest-focus ruby-minitest-reporters
conda meson # not on PATH: it names tests otherwise than Debian's
conda cargo-nextest cargo-nextest
