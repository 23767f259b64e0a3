# The .deb and the .rpm. dist.sh runs nfpm in a tree that it has arranged, and sets the variables.
# There are no install scripts and no config: installing runs nothing and grants nothing.
name: fornax-acquire-exec
version: ${PACKAGE_VERSION}
version_schema: none
arch: ${PACKAGE_ARCH}
platform: linux
section: devel
priority: optional
maintainer: ${MAINTAINER}
description: |
  find out whether the tests pass and CI is green
  It reruns a checkout's tests in a sandbox, or asks the forge, behind two
  deny-by-default gates, and prints a signed record that a pipeline can act on.

rpm:
  buildhost: reproducible # not the name of the machine
  group: Development/Tools

contents:
  - src: bin/fornax-acquire-exec
    dst: /usr/bin/fornax-acquire-exec
  - src: share/man/man1/*
    dst: /usr/share/man/man1/
  - src: share/doc/fornax-acquire-exec
    dst: /usr/share/doc/fornax-acquire-exec
    type: tree
  - src: share/fornax-acquire-exec
    dst: /usr/share/fornax-acquire-exec
    type: tree
  - src: share/apparmor/extra-profiles/fornax-acquire-exec
    dst: /usr/share/apparmor/extra-profiles/fornax-acquire-exec

  - src: share/bash-completion/completions/fornax-acquire-exec
    dst: /usr/share/bash-completion/completions/fornax-acquire-exec
  - src: share/fish/vendor_completions.d/fornax-acquire-exec.fish
    dst: /usr/share/fish/vendor_completions.d/fornax-acquire-exec.fish
  - src: share/zsh/site-functions/_fornax-acquire-exec
    dst: /usr/share/zsh/vendor-completions/_fornax-acquire-exec
    packager: deb
  - src: share/zsh/site-functions/_fornax-acquire-exec
    dst: /usr/share/zsh/site-functions/_fornax-acquire-exec
    packager: rpm

  - src: lintian-overrides
    dst: /usr/share/lintian/overrides/fornax-acquire-exec
    packager: deb
