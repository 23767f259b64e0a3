# What most tests use.
debian python3-pytest python3-pytest-rerunfailures
debian_unless gcc build-essential
debian_unless make make
debian_unless git git
debian_unless openssl openssl
debian_unless jq jq
debian_unless python3 python3
debian_unless npm npm
debian_unless cargo cargo
debian_unless unshare util-linux
