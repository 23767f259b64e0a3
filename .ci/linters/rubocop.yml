AllCops:
  NewCops: disable
  SuggestExtensions: false
  # The hook runs under whatever Ruby a checkout uses. This is the oldest that RuboCop can check for.
  TargetRubyVersion: 2.0

# A spec may replace $stdout and $stderr, and the hook needs the real streams.
Style/GlobalStdStream:
  Enabled: false

# A `case` over RSpec's events reads best whole.
Metrics/CyclomaticComplexity:
  Max: 10
