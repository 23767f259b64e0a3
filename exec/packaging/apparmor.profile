# Ubuntu 24.04 lets an ordinary user make a user namespace only from a program whose profile says "userns".
# The full sandbox needs one. This profile gives that, and confines nothing. It needs AppArmor 4.
#
# To use it, as root:
#   cp /usr/share/apparmor/extra-profiles/fornax-acquire-exec /etc/apparmor.d/
#   apparmor_parser --replace /etc/apparmor.d/fornax-acquire-exec

abi <abi/4.0>,
include <tunables/global>

profile fornax-acquire-exec /usr/{,local/}bin/fornax-acquire-exec flags=(unconfined) {
  userns,

  include if exists <local/fornax-acquire-exec>
}
