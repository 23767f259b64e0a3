# Tells the journal if the tests loaded an installed gem's file in the place of the checkout's.
module FornaxAcquireExec
  # The gems whose source is in a directory, or just below it.
  class Sources
    INSTALLED = %r{/gems/(?<gem>[^/]+?)-\d[^/]*/(?<file>lib/.+\.rb)\z}.freeze

    def initialize(top)
      gemspecs = Dir.glob(['*.gemspec', '*/*.gemspec'], base: top).map { |name| File.join(top, name) }
      @directories = gemspecs.to_h { |path| [File.basename(path, '.gemspec'), File.dirname(path)] }
    end

    # The checkout's file that a loaded one stood in for, if that differs or is gone.
    def replaced_by(loaded)
      match = INSTALLED.match(loaded.scrub)
      return unless match && @directories.key?(match[:gem])

      source = File.join(@directories[match[:gem]], match[:file])
      source unless File.file?(source) && File.binread(source) == File.binread(loaded)
    end

    def report
      loaded = $LOADED_FEATURES.find { |path| replaced_by(path) }
      return unless loaded

      require 'json'
      event = JSON.generate(event: 'copy', place: replaced_by(loaded), text: loaded)
      File.write(File.join(__dir__, 'journal'), "#{event}\n", mode: 'a')
    end
  end

  sources = Sources.new(Dir.pwd)
  at_exit { sources.report }
end
