# The servers of the service presets, their clients, and the time zones of a diagnosis.
debian postgresql redis-server tzdata
