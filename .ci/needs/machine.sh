# What the tests of an ordinary machine need: a container's network, and a version manager.
debian_unless ip iproute2
conda mise mise
